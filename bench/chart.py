"""A bar for each ratio, on a logarithmic scale, as SVG."""

import math
from pathlib import Path
from xml.etree import ElementTree

LEFT, WIDTH, TOP, PITCH = 150, 560, 84, 18
INK, GRID, FASTER, SLOWER = "#24292f", "#d0d7de", "#1f6f8b", "#c8553d"


def draw_chart(ratios: dict[str, float], notes: list[str], path: Path) -> None:
    low, high = math.log(min(0.5, *ratios.values())), math.log(max(10, *ratios.values()))
    bottom = TOP + PITCH * len(ratios)
    size = {"width": str(LEFT + WIDTH + 70), "height": str(bottom + 16)}
    chart = ElementTree.Element(
        "svg",
        size | {"font-family": "sans-serif", "font-size": "12"},
        xmlns="http://www.w3.org/2000/svg",
    )

    def add(tag: str, text: str | None = None, fill: str = INK, **attributes: float | str) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ElementTree.SubElement(chart, tag, named, fill=fill).text = text

    def x_of(ratio: float) -> int:
        return round(LEFT + WIDTH * (math.log(ratio) - low) / (high - low))

    add("rect", None, "white", **size)
    add("text", "How many times faster than the fastest peer", x=12, y=22, font_size=15)
    for line, note in enumerate(notes):
        add("text", note, x=12, y=40 + 15 * line)
    for tick in (t for t in (0.5, 1, 2, 5, 10, 20, 50, 100, 200) if math.log(t) <= high):
        add(
            "rect",
            None,
            INK if tick == 1 else GRID,
            x=x_of(tick),
            y=TOP - 4,
            width=1,
            height=bottom - TOP + 4,
        )
        add("text", f"{tick}x", x=x_of(tick), y=TOP - 8, text_anchor="middle")
    for row, (name, ratio) in enumerate(ratios.items()):
        y = TOP + PITCH * row
        start, end = sorted((x_of(1), x_of(ratio)))
        add("text", name, x=LEFT - 8, y=y + 11, text_anchor="end")
        add(
            "rect",
            None,
            FASTER if ratio >= 1 else SLOWER,
            x=start,
            y=y,
            width=end - start,
            height=13,
        )
        add("text", f"{ratio:.1f}x", x=end + 5, y=y + 11)
    ElementTree.indent(chart)
    path.write_text(ElementTree.tostring(chart, "unicode") + "\n", "utf-8")
