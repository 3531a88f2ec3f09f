"""touchstone, llama-benchy, Inspect and the bare floor, in turns against one scripted server.

`python benchmarks/harness.py`, on a quiet Linux or macOS machine. The first run installs the peers from PyPI.
"""

import argparse
import sys
import time

from rig.environments import PEERS
from rig.report import hardware, print_table, yes_or_no
from rig.sections import SECTIONS
from rig.tools import TOOLS, scripted_server


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    chosen, began_s = parser.parse_args().only, time.monotonic()
    with scripted_server() as url:
        rows = []
        for name in chosen:
            print(f"Measuring: {name}", file=sys.stderr)
            rows += SECTIONS[name](url)
    print_table(
        ["", "touchstone", "llama-benchy", "Inspect", "Floor", "Target", "Met"],
        (
            [row.name, *(row.figures.get(tool, "–") for tool in TOOLS), row.target, yes_or_no(row.met)]
            for row in rows
        ),
    )
    peers = " and ".join(packages[0].replace("==", " ") for packages in PEERS.values())
    print(f"\n{hardware()}; {peers}. The run took {time.monotonic() - began_s:.0f} s.")


if __name__ == "__main__":
    main()
