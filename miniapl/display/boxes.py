"""Arrays drawn with lines.

A `Grid` rules lines between the items of a nested array: the styles min and mid of ]box, and
]disp. `Frames` puts a frame around every array at every depth: the style max, and ]display.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from miniapl.display.blocks import (
    Block,
    lengthened,
    one_width,
    padded,
    plane_gaps,
    reserve_text,
    spaced_rows,
    stacked,
)
from miniapl.display.plain import Layout, is_simple
from miniapl.errors import limit_error
from miniapl.runtime.limits import reserve
from miniapl.values.arrays import Array, Ref, Shape, Value, from_items, items, prototype, shape_of

MAX_BOX_DEPTH = 200  # the work of drawing grows as the cube of the depth


class _Drawing:
    """Draws one value. An item that occurs many times is drawn once."""

    def __init__(self) -> None:
        self.layout = Layout()
        # Each entry holds its array, so that no other can take over the id.
        self.done: dict[int, tuple[Array, Block]] = {}

    def block(self, value: Value, depth: int = 0) -> Block:
        if not isinstance(value, Array):
            return self.scalar(value)
        if depth > MAX_BOX_DEPTH:
            raise limit_error(f"boxes are drawn at most {MAX_BOX_DEPTH} deep")
        if id(value) not in self.done:
            drawn = self.simple(value) if is_simple(value) else self.nested(value, depth + 1)
            self.done[id(value)] = value, drawn
        return self.done[id(value)][1]

    def scalar(self, value: Value) -> Block:
        return self.layout.resolved(value)

    def simple(self, array: Array) -> Block:
        raise NotImplementedError

    def nested(self, array: Array, depth: int) -> Block:
        raise NotImplementedError

    def table(
        self, array: Array, depth: int, justify: Callable[[str, int], str] = str.ljust
    ) -> list[Sequence[Block]]:
        """The items, drawn, in rows. Those of a column have one width."""
        cells = [self.block(each, depth) for each in items(array)]
        length = math.prod(array.shape[-1:])
        if length == len(cells):
            return [cells]
        columns = [one_width(cells[start::length], justify) for start in range(length)]
        return list(zip(*columns, strict=True))


def _opened(array: Array) -> Array:
    """The array, or if it is empty, one whose prototypes show what it would hold."""
    if array.size:
        return array
    shape = tuple(length or 1 for length in array.shape)
    reserve(shape, 64)
    filled = from_items([prototype(array)] * math.prod(shape), shape)
    assert isinstance(filled, Array)
    return filled


def _type_mark(value: Value) -> str:
    """The mark for the items of a simple array."""
    if not isinstance(value, Array):
        return "─" if isinstance(value, str) else "#" if isinstance(value, Ref) else "~"
    if value.kind != "O":
        return "─" if value.kind == "u" else "~"
    marks = set(map(_type_mark, items(value) or [prototype(value)]))
    return marks.pop() if len(marks) == 1 else "+"


def _last_axis_mark(shape: Shape) -> str:
    return "─" if not shape else "→" if shape[-1] else "⊖"


def _leading_axes_mark(shape: Shape) -> str:
    if len(shape) == 2:
        return "↓" if shape[0] else "⌽"
    return "│" if len(shape) < 2 else "⍒"


class Frames(_Drawing):
    def scalar(self, value: Value) -> Block:
        underline = "-" if isinstance(value, str) else ""
        return padded(["", *self.layout.resolved(value).lines, underline])

    def simple(self, array: Array) -> Block:
        return _framed(Layout().resolved(_opened(array)), array.shape, _type_mark(array))

    def nested(self, array: Array, depth: int) -> Block:
        opened = _opened(array)
        table = self.table(opened, depth)
        rows = spaced_rows(table, [1] * (len(table[0]) + 1))
        return _framed(stacked(rows, opened.shape), array.shape, "∊")


def _framed(inside: Block, shape: Shape, mark: str) -> Block:
    axes = "".join(["↓" if length else "⌽" for length in shape[:-1]]) or "│"
    width = max(inside.width, 1)
    rule, side = "─" * (width - 1), "│" * len(axes)
    lines = [
        f"{'┌' * len(axes)}{_last_axis_mark(shape)}{rule}┐",
        f"{axes}{inside.lines[0].ljust(width)}│",
        *[f"{side}{line.ljust(width)}│" for line in inside.lines[1:]],
        f"{'└' * len(axes)}{mark}{rule}┘",
    ]
    return Block(lines, len(lines[0]))


class Grid(_Drawing):
    """With `marked`, the lines show shapes and types.

    ]box rules each plane apart. With `disp` they are one table, and its items are centred.
    """

    def __init__(self, marked: bool, disp: bool = False) -> None:
        super().__init__()
        self.marked = marked
        self.disp = disp

    def simple(self, array: Array) -> Block:
        if not self.marked:
            return self.layout.resolved(array)
        block = Layout().resolved(_opened(array))
        return block if block.width else Block([" "] * len(block.lines), 1)

    def nested(self, array: Array, depth: int) -> Block:
        opened = _opened(array)
        drawn = self._ruled_planes(opened, array.shape, depth)
        if self.marked or array.size:
            return drawn
        # Nothing shows of an empty array, but it takes up room along the axis that it has.
        height = 0 if 0 in array.shape[:-1] else len(drawn.lines)
        return Block([""] * height, drawn.width if array.shape[-1] else 0)

    def _ruled_planes(self, array: Array, shape: Shape, depth: int) -> Block:
        rows = self.table(array, depth, _centred if self.disp else str.ljust)
        rows = list(map(_centred_in_height, rows)) if self.disp else rows
        length, values = len(rows[0]), items(array)
        apart = not self.disp and len(shape) > 2
        step = array.shape[-2] if apart else len(rows)
        gaps = plane_gaps(array.shape)
        _reserve_rules(rows)
        lines: list[str] = []
        for start in range(0, len(rows), step):
            plane = ruled(rows[start : start + step])
            if self.marked:
                held = values[start * length : (start + step) * length]
                _mark(plane.lines, rows[start : start + step], held, shape[-2:] if apart else shape)
            lines += [" " * plane.width] * (gaps[start] - 1) + plane.lines
        return Block(lines, len(lines[0]))


def _height(row: Sequence[Block]) -> int:
    return max([len(cell.lines) for cell in row])


def _centred(line: str, width: int) -> str:
    return f"{line:^{width}}"  # `str.center` may put the odd blank on the left


def _centred_in_height(row: Sequence[Block]) -> Sequence[Block]:
    height = _height(row)
    return [
        Block([" " * cell.width] * ((height - len(cell.lines)) // 2) + cell.lines, cell.width)
        for cell in row
    ]


def _reserve_rules(rows: Sequence[Sequence[Block]]) -> None:
    width = sum([cell.width + 1 for cell in rows[0]])
    reserve_text(sum([_height(row) + 1 for row in rows]), width)


def ruled(rows: Sequence[Sequence[Block]]) -> Block:
    """A table with lines around its cells. The cells of a column have one width."""
    rules = ["─" * cell.width for cell in rows[0]]
    between = f"├{'┼'.join(rules)}┤"
    lines = [f"┌{'┬'.join(rules)}┐"]
    for row in rows:
        height = _height(row)
        across = zip(*[lengthened(cell, height) for cell in row], strict=True)
        lines += [f"│{'│'.join(pieces)}│" for pieces in across]
        lines.append(between)
    lines[-1] = f"└{'┴'.join(rules)}┘"
    return Block(lines, len(between))


def _mark(
    lines: list[str], rows: Sequence[Sequence[Block]], values: list[Value], shape: Shape
) -> None:
    """Put the table's shape at its top left, and each item's type and shape below and right."""
    held, bottom = iter(values), 0
    for row in rows:
        bottom += _height(row) + 1
        above, below, left = list(lines[bottom - 1]), list(lines[bottom]), 1
        for cell, value in zip(row, held, strict=False):
            right = left + cell.width
            if not isinstance(value, Array) or is_simple(value):
                below[left] = _type_mark(value)
            below[right - 1] = _last_axis_mark(shape_of(value))
            above[right] = _leading_axes_mark(shape_of(value))
            left = right + 1
        lines[bottom - 1 : bottom + 1] = "".join(above), "".join(below)
    lines[0] = "┌" + _last_axis_mark(shape) + lines[0][2:]
    lines[1] = _leading_axes_mark(shape) + lines[1][1:]
