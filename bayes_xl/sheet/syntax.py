"""A formula's text as a tree."""

import math
import re
from dataclasses import dataclass

from bayes_xl.sheet.areas import Corners, parse_corners, split_sheet
from bayes_xl.sheet.tokens import Token, tokens
from bayes_xl.sheet.values import REF, CannotEvaluateError, Data, intended
from bayes_xl.table.cells import Block, CellError

_BINDING = {"=": 1, "<>": 1, "<": 1, ">": 1, "<=": 1, ">=": 1, "&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}
_BINDING |= {"%": 6, ",": 8, " ": 9, ":": 10, "#": 11}
_PREFIX_BINDING = 7  # so -2^2 is 4
_FILE_PREFIXES = re.compile(r"^(?:_xlfn\.|_xlws\.|_xlpm\.|_xlop\.)+", re.IGNORECASE)


@dataclass(slots=True)
class Constant:
    value: Data


@dataclass(slots=True)
class Reference:
    sheet: str | None  # may be a run of sheets, "Jan:Dec", or lie in another file, "[1]Data"
    corners: Corners


@dataclass(slots=True)
class Name:
    sheet: str | None
    name: str


@dataclass(slots=True)
class TableReference:
    table: str  # empty inside the table itself
    specifier: str  # what is between the outer brackets


@dataclass(slots=True)
class Call:
    name: str  # in capitals, without _xlfn. but with any host's prefix; or a sign, "%", "#" or "@"
    arguments: list["Node"]


@dataclass(slots=True)
class Chain:
    """Infix operations from left to right. As a list, a sum of a thousand terms needs no recursion."""

    first: "Node"
    steps: list[tuple[str, "Node"]]
    ends_formula: bool = False  # its last step is the formula's last, with no brackets around it


@dataclass(slots=True)
class Application:
    """LAMBDA(x, x + 1)(2)"""

    function: "Node"
    arguments: list["Node"]


Node = Constant | Reference | Name | TableReference | Call | Chain | Application
OMITTED = Constant(None)


@dataclass(slots=True)
class Formula:
    root: Node
    calls: frozenset[str]
    references: list[Node]


def parts_of(node: Node) -> list[Node]:
    """The operands or arguments of a node."""
    if type(node) is Chain:
        return [node.first, *[operand for _, operand in node.steps]]
    if type(node) is Call:
        return node.arguments
    return [node.function, *node.arguments] if type(node) is Application else []


def without_prefix(name: str) -> str:
    """A name as Excel shows it, without the _xlfn. or _xlpm. that a file puts before it."""
    return _FILE_PREFIXES.sub("", name)


def function_name(token: Token) -> str:
    return without_prefix(token.text[:-1]).upper()


def parse(text: str) -> Formula:
    parser = _Parser([token for token in tokens(text.removeprefix("=")) if token.kind != "Space"])
    root = parser.expression()
    parser.expect("End")
    if isinstance(root, Chain) and root is not parser.bracketed:
        root.ends_formula = True
    return Formula(root, frozenset(parser.calls), parser.references)


def reference(text: str) -> Node:
    sheet, rest = split_sheet(text)
    if corners := parse_corners(rest):
        return Reference(sheet, corners)
    if table := re.fullmatch(r"([^\[:]*)\[(.*)\]", rest, re.DOTALL):
        if sheet is not None and "[" in sheet:
            return Name(sheet, rest)
        if not re.search(r"\]:[^\[]", rest):
            return TableReference(table[1], table[2])
    if ends := re.fullmatch(r"(.*?\]|[^:\[]*):(.+)", rest):  # two names, or a name and a cell
        return Chain(reference(text[: len(text) - len(ends[2]) - 1]), [(":", reference(ends[2]))])
    return Name(sheet, without_prefix(rest))


class _Parser:
    def __init__(self, found: list[Token]) -> None:
        self._ahead = [Token("", "End"), *reversed(found)]
        self.bracketed: Node | None = None  # the latest expression in plain brackets
        self.calls: set[str] = set()
        self.references: list[Node] = []

    def expect(self, kind: str) -> None:
        if not self._accept(kind):
            raise CannotEvaluateError("is not a valid formula")

    def expression(self, tighter_than: int = 0) -> Node:
        node = self._operand()
        steps: list[tuple[str, Node]] = []
        while self._ahead[-1].kind.startswith(("Infix", "Postfix")):
            symbol = self._ahead[-1].text.strip() or " "
            if _BINDING.get(symbol, 0) <= tighter_than:
                break
            if self._ahead.pop().kind.startswith("Infix"):
                steps.append((symbol, self.expression(_BINDING[symbol])))
            else:
                node, steps = self._call(symbol, [Chain(node, steps) if steps else node]), []
        return Chain(node, steps) if steps else node

    def _operand(self) -> Node:
        token = self._ahead.pop()
        match token.kind:
            case "Operand Range":
                self.references.append(reference(token.text))
                return self.references[-1]
            case "Prefix":
                return self._call(token.text, [self.expression(_PREFIX_BINDING)])
            case "Func Open":
                node: Node = self._call(function_name(token), self._arguments("Func Close"))
            case "Paren Open":
                node = self.bracketed = self.expression()
                self.expect("Paren Close")
            case "Array Open":
                return Constant(self._array())
            case _:
                return Constant(self._constant(token))
        while self._accept("Paren Open"):
            node = Application(node, self._arguments("Paren Close"))
        return node

    def _call(self, name: str, arguments: list[Node]) -> Call:
        self.calls.add(name)
        return Call(name, arguments)

    def _arguments(self, closing: str) -> list[Node]:
        if self._accept(closing):
            return []
        arguments: list[Node] = []
        while True:
            if self._ahead[-1].kind in ("Sep Arg", closing):
                arguments.append(OMITTED)
            else:
                # Between plain brackets, the commas that part arguments come as union operators.
                self._mark_commas(closing)
                arguments.append(self.expression())
            if self._accept(closing):
                return arguments
            self.expect("Sep Arg")

    def _mark_commas(self, closing: str) -> None:
        depth = 0
        for place in range(len(self._ahead) - 1, 0, -1) if closing == "Paren Close" else ():
            text, kind = self._ahead[place]
            depth += kind.endswith("Open") - kind.endswith("Close")
            if depth < 0:
                return
            if depth == 0 and text == ",":
                self._ahead[place] = Token(text, "Sep Arg")

    def _array(self) -> Block:
        rows: Block = [[]]
        while True:
            rows[-1].append(self._constant(self._ahead.pop()))
            if self._accept("Array Close") and len({len(row) for row in rows}) == 1:
                return rows
            if self._accept("Sep Row"):
                rows.append([])
            else:
                self.expect("Sep Arg")

    def _constant(self, token: Token) -> float | str | bool | CellError:
        match token.kind:
            case "Prefix" if self._ahead[-1].kind == "Operand Number" and token.text in "+-":
                return float(f"{token.text}{self._constant(self._ahead.pop())}")
            case "Operand Number" if math.isfinite(float(token.text)):
                return float(token.text)
            case "Operand Text":
                return token.text[1:-1].replace('""', '"')
            case "Operand Logical":
                return token.text.upper() == "TRUE"
            case "Operand Error" if token.text.upper().endswith(REF.code):  # Excel's mark, not the author's
                self._accept("Operand Range")  # a deleted sheet leaves #REF!A1
                return REF
            case "Operand Error":
                return intended(token.text.upper())
        raise CannotEvaluateError("is not a valid formula")

    def _accept(self, kind: str) -> bool:
        return self._ahead[-1].kind == kind and bool(self._ahead.pop())
