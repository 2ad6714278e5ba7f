#!/usr/bin/env python3
"""Sets result files of symheap-bench beside a peer's, as Markdown."""

import argparse
import json
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, Iterator, Optional

Row = dict[str, Any]

BEHIND = 0.95
CLIFF = 1.5


@dataclass(frozen=True)
class Pair:
    pes: int
    ours: Row
    theirs: Optional[Row]

    @property
    def ratio(self) -> float:
        """Above one if we are ahead; zero if there is nothing to compare."""
        if self.theirs is None or not self.ours["median"] or not self.theirs["median"]:
            return 0
        ratio: float = self.ours["median"] / self.theirs["median"]
        return ratio if self.ours["unit"].endswith("/s") else 1 / ratio


def spread(row: Row) -> float:
    return float((row["most"] - row["least"]) / row["median"] / 2 if row["median"] else 0)


def figure(row: Optional[Row]) -> str:
    if row is None:
        return ""
    rate = f", {row['traffic'] / row['median'] / 1e3:.4g} GB/s" if row["traffic"] >= 2**20 else ""
    return f"{row['median']:.4g} {row['unit']} ±{spread(row):.0%}{rate}"


def table(pairs: list[Pair]) -> Iterator[str]:
    yield "| Row | PEs | symheap | Peer | Ratio |\n|---|---|---|---|---|"
    for p in pairs:
        ratio = f"{p.ratio:.2f}x" if p.ratio else ""
        yield f"| {p.ours['row']} | {p.pes} | {figure(p.ours)} | {figure(p.theirs)} | {ratio} |"


def means(pairs: list[Pair]) -> Iterator[str]:
    def mean(chosen: list[Pair]) -> str:
        return f"{geometric_mean(p.ratio for p in chosen):.2f}x" if chosen else ""

    def key(p: Pair) -> tuple[str, int]:
        return p.ours["part"], p.pes

    yield (f"| Part | PEs | Rows | Geometric mean | Round sizes | Drawn sizes | Under {BEHIND}x | Least "
           "| Median spread |\n" + "|---" * 9 + "|")
    for (part, pes), group in groupby(sorted(pairs, key=key), key):
        rows = list(group)
        kinds = " | ".join(mean([p for p in rows if p.ours["is_drawn"] == drawn]) for drawn in (False, True))
        yield (f"| {part} | {pes} | {len(rows)} | {mean(rows)} | {kinds} | "
               f"{sum(p.ratio < BEHIND for p in rows)} | {min(p.ratio for p in rows):.2f}x | "
               f"±{median(spread(p.ours) for p in rows):.1%} |")


def cliffs(pairs: list[Pair]) -> Iterator[str]:
    """Where a larger size is much quicker, or takes much longer than its size explains."""
    yield "| PEs | From | To |\n|---|---|---|"
    for a, b in zip(pairs, pairs[1:]):
        if (a.pes, a.ours["series"]) == (b.pes, b.ours["series"]) and a.ours["bytes"]:
            growth = b.ours["median"] / a.ours["median"]
            if not 1 / CLIFF < growth < CLIFF * b.ours["bytes"] / a.ours["bytes"]:
                both = " | ".join(f"{p.ours['row']}: {figure(p.ours)}" for p in (a, b))
                yield f"| {a.pes} | {both} |"


def draw(path: Path, pairs: list[Pair]) -> None:
    from matplotlib.figure import Figure

    parts = sorted({p.ours["part"] for p in pairs})
    picture = Figure(figsize=(3 * len(parts), 3.6), layout="constrained")
    panels = picture.subplots(1, len(parts), sharey=True, squeeze=False)[0]
    for part, panel in zip(parts, panels):
        for pes in sorted({p.pes for p in pairs}):
            rows = [p for p in pairs if (p.ours["part"], p.pes) == (part, pes)]
            sizes = [p.ours["bytes"] or 8 for p in rows]
            panel.scatter(sizes, [p.ratio for p in rows], 6, label=f"{pes} PEs")
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set(title=part, xlabel="bytes", xscale="log", yscale="log")
    panels[0].set_ylabel("the peer's time over symheap's")
    panels[0].legend()
    picture.savefig(path)


def read_pairs(ours: Path, theirs: Path) -> list[Pair]:
    own, peer = (json.loads(path.read_text()) for path in (ours, theirs))
    peer_rows = {row["row"]: row for row in peer["rows"]} if ours != theirs else {}
    return [Pair(own["pes"], row, peer_rows.get(row["row"])) for row in own["rows"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="OURS THEIRS", help="one pair or more")
    parser.add_argument("--summary", action="store_true", help="only the means, the losses and the cliffs")
    parser.add_argument("--plot", type=Path, help="also draw the ratios in this file, with Matplotlib")
    arguments = parser.parse_args()
    if len(arguments.files) % 2 != 0:
        parser.error("each of our files needs the peer's after it")
    pairs = [p for files in zip(arguments.files[::2], arguments.files[1::2]) for p in read_pairs(*files)]
    compared = [p for p in pairs if p.ratio and p.ours["part"] not in ("limit", "start")]
    behind = sorted((p for p in compared if p.ratio < BEHIND), key=lambda p: p.ratio)
    for lines in (means(compared), table(behind), cliffs(pairs)) if arguments.summary else (table(pairs),):
        print(*lines, "", sep="\n")
    if arguments.plot:
        draw(arguments.plot, compared)


if __name__ == "__main__":
    main()
