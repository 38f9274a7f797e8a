"""Draws docs/speed.svg from every "Times faster" column of docs/performance.md."""

from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
TITLE = "Times faster"


def ratios(page: str) -> Iterator[tuple[str, float]]:
    section, column = "", None
    for line in page.splitlines():
        cells = [cell.strip(" *").replace("`", "") for cell in line.split("|")[1:-1]]
        if line.startswith("## "):
            section = line.removeprefix("## ")
        elif TITLE in cells:
            column = cells.index(TITLE)
        elif not cells:
            column = None
        elif column and cells[1] and cells[column][:1].isdigit():
            yield f"{section}: {cells[0]}", float(cells[column])


def main() -> None:
    names, values = zip(*ratios((DOCS / "performance.md").read_text()), strict=True)
    labels = [f"{value:g}" for value in values]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fixed", "font.size": 9})
    figure, axes = plt.subplots(figsize=(9, 0.25 * len(names) + 0.7), layout="constrained")
    axes.bar_label(axes.barh(names, [value - 1 for value in values], left=1), labels, padding=3)
    axes.set(xscale="log", xlim=(1, 2 * max(values)), ylim=(len(names), -1))
    axes.set_xlabel("Times faster than PySpark on the same two cores")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
