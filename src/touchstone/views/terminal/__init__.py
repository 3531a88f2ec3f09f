"""Results as lines of plain text that read well at 80 columns."""
