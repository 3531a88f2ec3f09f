"""Markdown, and the machine that the figures come from."""

import platform

from touchstone.machine import detect_host


def print_table(head, rows):
    print(f"| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def yes_or_no(met):
    return "yes" if met else "**no**"


def hardware():
    host = detect_host(None)
    parts = [host["chip"], f"{host['cores']} cores", f"{host['ram_gb']:.0f} GB", host["os"]]
    return ", ".join([*filter(None, parts), f"Python {platform.python_version()}"])
