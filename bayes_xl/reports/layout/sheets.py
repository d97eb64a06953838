"""A report as host-neutral sheets, laid out in full so that each host only has to copy it.

Rows and columns count from 0. A sheet refers only to its own cells, so a host may rename it.
Text is always text: no host may let it become a formula, a number or a link.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from bayes_xl.immutable import immutable
from bayes_xl.table.cells import Block, Cell


@immutable
class Area:
    row: int
    column: int
    rows: int = 1
    columns: int = 1


@immutable
class Cells:
    """A rectangle of values with its top-left corner."""

    row: int
    column: int
    values: Sequence[list[Cell]]


@immutable
class Format:
    """Applied in order; what is None or False is left as it was. Colours are "#RRGGBB"."""

    area: Area
    number_format: str | None = None
    bold: bool = False
    size: float | None = None
    color: str | None = None
    fill: str | None = None
    align: Literal["left", "center", "right"] | None = None
    wrap: bool = False  # merges the area into one cell of wrapped text, aligned to its top


@immutable
class Series:
    """One column of y against one of x. A blank cell leaves a gap in a line."""

    name: str
    x: Area
    y: Area
    color: str
    line_width: float = 0  # points; 0 draws no line
    marker: Literal["none", "circle", "square"] = "none"
    marker_size: int = 5
    point_labels: tuple[str, ...] = ()  # a text to the left of each point
    # Later series go on top, but LibreOffice puts them beneath. Hosts that keep the order may ignore this.
    translucent: bool = False


@immutable
class Axis:
    title: str
    minimum: float | None = None
    maximum: float | None = None
    number_format: str | None = None
    tick_labels: bool = True
    step: float | None = None  # between ticks; a host may choose its own


@immutable
class Chart:
    """Has no grid lines. Each axis runs along the plot's edge, wherever zero is, and any legend is below."""

    kind: Literal["scatter", "column"]  # a column chart takes its categories from x
    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    place: Area  # the cells that it covers
    legend: bool = False
    margin: float = 0  # the share of its width that is kept on the left for the points' labels


@dataclass
class Sheet:
    name: str
    cells: list[Cells] = field(default_factory=list)
    formats: list[Format] = field(default_factory=list)
    column_widths: list[float] = field(default_factory=list)  # in characters, from column 0
    names: dict[str, Area] = field(default_factory=dict)  # scoped to the sheet, and legal in Excel
    charts: list[Chart] = field(default_factory=list)
    frozen_rows: int = 0  # a sheet without any is a page to read, and looks best without grid lines
    answer: list[str] = field(default_factory=list)  # the sentences that it leads with, for a preview
    printed: list[Area] = field(default_factory=list)  # each starts a page, and is fitted to its width
    landscape: bool = False


@dataclass
class Report:
    title: str
    sheets: list[Sheet]  # the first is the one to show
    status: str
    summary: Block  # a header row and its rows, for a terminal or a preview
    trusted: bool = True
