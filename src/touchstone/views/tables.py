from touchstone.views.csv_files import csv_lines, scores_csv

__all__ = ["csv_lines", "scores_csv"]
