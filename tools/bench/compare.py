#!/usr/bin/env python3
"""Prints two result files of symheap-bench side by side, as a Markdown table."""

import argparse
import json
from pathlib import Path
from typing import Any, Optional

Row = dict[str, Any]


def figure(row: Optional[Row]) -> str:
    if row is None:
        return ""
    spread = (row["most"] - row["least"]) / row["median"] / 2 if row["median"] else 0
    return f"{row['median']:.4g} {row['unit']} ±{spread:.0%}"


def advantage(ours: Row, theirs: Optional[Row]) -> str:
    if theirs is None or not ours["median"] or not theirs["median"]:
        return ""
    ratio = ours["median"] / theirs["median"]
    return f"{ratio if ours['unit'].endswith('/s') else 1 / ratio:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("theirs", type=Path)
    arguments = parser.parse_args()
    ours, theirs = (json.loads(path.read_text()) for path in (arguments.ours, arguments.theirs))
    peer_rows = {row["row"]: row for row in theirs["rows"]}
    print(f"| {ours['pes']} PEs | {ours['library']} | {theirs['library']} | Ratio |")
    print("|---|---|---|---|")
    for row in ours["rows"]:
        peer = peer_rows.get(row["row"])
        print(f"| {row['row']} | {figure(row)} | {figure(peer)} | {advantage(row, peer)} |")


if __name__ == "__main__":
    main()
