"""Starts, queues, watches and stops the processes that jobs run in. It knows nothing of their work."""
