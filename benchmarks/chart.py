"""Draw docs/speed.svg from the first table of docs/benchmarks.md: `python -m benchmarks.chart`."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
ROW, LEVEL, DOUBLING = 24, 620, 44  # Pixels: a row, the line of 1x, and a factor of two.


def bar(top: int, title: str, ratio: float) -> str:
    end = LEVEL + DOUBLING * math.log2(ratio)
    colour = "#00895a" if ratio >= 2 else "#7a8699" if ratio >= 1 else "#d24f00"
    return (
        f'<text x="{LEVEL - 2 * DOUBLING}" y="{top + 13}" text-anchor="end">{escape(title)}</text>'
        f'<rect x="{min(end, LEVEL):.0f}" y="{top}" width="{abs(end - LEVEL):.0f}" height="16" '
        f'fill="{colour}"/><text x="{max(end, LEVEL) + 6:.0f}" y="{top + 13}">{ratio:g}×</text>'
    )


def main() -> None:
    summary = (DOCS / "benchmarks.md").read_text().split("\n## ")[1].replace("`", "")
    rows = re.findall(r"^\| (.+?) \| (.+?) \| ([\d.]+)", summary, re.M)
    height = ROW * len(rows) + 40
    bars = [
        bar(30 + ROW * place, f"{work}: {peer}", float(ratio))
        for place, (work, peer, ratio) in enumerate(rows)
    ]
    lines = [
        f'<path d="M{x} 24V{height}" stroke="#99a"/><text x="{x - 8}" y="18">{title}</text>'
        for x, title in ((LEVEL, "1×"), (LEVEL + DOUBLING, "2×"))
    ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 980 {height}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>'
    )
    (DOCS / "speed.svg").write_text("\n".join([opening, *lines, *bars, "</svg>\n"]))


if __name__ == "__main__":
    main()
