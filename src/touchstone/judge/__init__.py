"""Has a model score answers, report on cells, and prove that it can."""
