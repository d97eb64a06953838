"""R's regression formulas, expanded to their terms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from bayes_xl import limits
from bayes_xl.immutable import immutable
from bayes_xl.language.cursor import NAMES
from bayes_xl.language.expressions import PRECEDENCE, Expressions
from bayes_xl.language.formula_calls import check_call
from bayes_xl.language.source import Source
from bayes_xl.language.syntax import Binary, Call, Index, Name, Node, Number, Unary
from bayes_xl.language.tokens import Token

Term = tuple[Node, ...]  # the variables that are multiplied; none for the intercept

_ADDITIONS = ("se", "weights")
_LONGEST_VARIABLE = 200  # tokens
_EXAMPLE = 'A formula reads like "y ~ x + (1 | g)".'


@immutable
class Varying:
    """`(terms | group)`."""

    terms: tuple[Term, ...]
    group: Term
    correlated: bool


@immutable
class Smooth:
    """`s(x, k)`. Its straight part is among the formula's terms, as `x`."""

    variable: Node
    knots: int | None


@immutable
class Autoregression:
    """An autoregressive term: `ar(t)`, or `ar(t, g)` for a series in each group."""

    time: Node
    by: Node | None = None


@immutable
class Formula:
    """A formula's outcome and the parts of its right side."""

    outcome: Node
    terms: tuple[Term, ...]  # the intercept, main effects, then interactions by order
    varying: tuple[Varying, ...]
    offsets: tuple[Node, ...]
    smooths: tuple[Smooth, ...] = ()
    errors: Node | None = None  # from `y | se(s)`
    weights: Node | None = None  # from `y | weights(w)`
    zero: "Formula | None" = None  # from `y ~ x | z`: what the chance of a zero depends on
    serial: Autoregression | None = None

    @property
    def variables(self) -> list[Node]:
        terms = [*self.terms, *(term for part in self.varying for term in (*part.terms, part.group))]
        more = [*filter(None, (self.errors, self.weights)), *(self.zero.variables if self.zero else ())]
        more += filter(None, (self.serial.time, self.serial.by) if self.serial else ())
        nodes = [self.outcome, *(node for term in terms for node in term), *self.offsets, *more]
        return list(dict.fromkeys(nodes))


def parse_formula(text: str, headers: Sequence[str] = ()) -> Formula:
    """Parse a regression formula. `.` stands for the `headers` that the formula gives no other role."""
    return _Parser(text, headers).formula()


def scaled_polynomial(node: Node) -> Call | None:
    """Find the `poly(x, 2)` in `scale(poly(x, 2))`."""
    match node:
        case Call("scale" | "standardize", (Call("poly") as inner,), ()):
            return inner
    return None


def walk(node: Node) -> Iterator[Node]:
    yield node
    match node:
        case Call(_, arguments, named):
            inner = [*arguments, *(value for _, value in named)]
        case Binary(_, left, right):
            inner = [left, right]
        case Unary(_, operand):
            inner = [operand]
        case _:
            inner = []
    for part in inner:
        yield from walk(part)


@immutable
class _Sum:
    terms: tuple[Term, ...] = ()
    intercept: bool | None = None  # None if it isn't mentioned


class _Parser(Expressions):
    def __init__(self, text: str, headers: Sequence[str]) -> None:
        super().__init__(Source(text))
        self._headers = list(headers)
        self._order: dict[Node, int] = {}
        self._spellings = {header: Name(header, text=header) for header in reversed(headers)}
        self._varying: list[Varying] = []
        self._offsets: list[Node] = []
        self._smooths: list[Smooth] = []
        self._serial: Autoregression | None = None
        self._taken: set[str] = set()

    def formula(self) -> Formula:
        if not any(token.kind == "~" for token in self.tokens[1:]):
            raise self.error(f"the syntax needs an outcome, then ~, then the predictors. {_EXAMPLE}")
        outcome = self._variable(whole=True)
        additions = self._additions()
        self._reserve([outcome, *additions.values()])
        if not self.accept("~"):
            raise self.unexpected("~")
        main = self._side(outcome)
        zero = self._side(outcome) if self.accept("|") else None
        if self.at("|", "||"):
            raise self.error("a group term goes in brackets, as in (1 | g).")
        if not self.at("end"):
            raise self.unexpected("+ or the formula's end")
        return replace(
            main, errors=additions.get("se"), weights=additions.get("weights"), zero=zero, serial=self._serial
        )

    def _additions(self) -> dict[str, Node]:
        """Read any `| se(s) + weights(w)` after the outcome."""
        found: dict[str, Node] = {}
        while self.accept("+" if found else "|"):
            first, call = self.peek(), self._atom()
            is_known = isinstance(call, Call) and call.function in _ADDITIONS and call.function not in found
            if not (isinstance(call, Call) and is_known and len(call.arguments) == 1 and not call.named):
                raise self.error("after the outcome and a bar comes se(column) or weights(column).", first)
            found[call.function] = self._checked(call.arguments[0], first, outermost=False)
        return found

    def _side(self, outcome: Node) -> Formula:
        start = self.position
        if any(token.kind == "." for token in self.tokens):  # first find the groups and offsets
            self._right()
            self._reserve([*self._offsets, *(node for part in self._varying for node in part.group)])
            self.position, self._order = start, {}
        terms = self._right()
        if (outcome,) in terms:
            raise self.error(f'"{outcome.text}" is on both sides. Remove it from the right.')
        varying, offsets = tuple(dict.fromkeys(self._varying)), tuple(dict.fromkeys(self._offsets))
        return Formula(
            outcome, terms, varying, offsets, tuple({s.variable: s for s in self._smooths}.values())
        )

    def _reserve(self, nodes: Iterable[Node]) -> None:
        self._taken |= {
            part.name.casefold() for node in nodes for part in walk(node) if isinstance(part, Name)
        }

    def _right(self) -> tuple[Term, ...]:
        self._varying, self._offsets, self._smooths = [], [], []
        total = self._sum()
        straight = ((self._numbered(smooth.variable),) for smooth in self._smooths)
        return _ordered(replace(total, terms=self._unique([*total.terms, *straight])))

    def _sum(self) -> _Sum:
        total = _Sum()
        sign = self.take().kind if self.at("-", "+") else "+"
        while True:
            part = self._product()
            intercept = total.intercept if part.intercept is None else part.intercept == (sign == "+")
            kept = [term for term in total.terms if term not in part.terms] if sign == "-" else None
            total = _Sum(self._unique([*total.terms, *part.terms] if kept is None else kept), intercept)
            if not self.at("+", "-"):
                return total
            sign = self.take().kind

    def _product(self) -> _Sum:
        left = self._interaction()
        while self.at("*", "/", "%in%"):
            operator, right = self.take().kind, self._interaction()
            outer = left.terms if operator != "/" else [sum(left.terms, ())]
            kept = {"*": (*left.terms, *right.terms), "/": left.terms, "%in%": ()}[operator]
            left = _Sum(self._unique([*kept, *self._crossed(outer, right.terms)]))
        return left

    def _interaction(self) -> _Sum:
        left = self._power()
        while self.accept(":"):
            left = _Sum(self._crossed(left.terms, self._power().terms))
        return left

    def _power(self) -> _Sum:
        base = self._primary()
        if not self.accept("^"):
            return base
        degree = self.take()
        if len(base.terms) < 2:
            raise self.error("in a formula, ^ crosses terms. For a power, write I(x^2).", degree)
        if not (degree.kind == "number" and degree.value.isdigit() and 0 < float(degree.value) < 100):
            raise self.error("^ takes the order of the interactions, as in (a + b + c)^2.", degree)
        terms = base.terms
        for _ in range(min(int(degree.value), len(terms)) - 1):
            terms = self._crossed(terms, base.terms)
        return replace(base, terms=terms)

    def _primary(self) -> _Sum:
        token = self.peek()
        if self.at("number", "text") and token.value in self._headers and token.value not in ("0", "1"):
            raise self.error(f"a header such as this goes in backticks: `{token.value}`.", token)
        if self.accept("number"):
            if token.value not in ("0", "1") or self.at("*", "/", ":"):
                raise self.error(
                    "the only numbers among terms are 0 and 1. Put sums in I(), as in I(2*x).", token
                )
            return _Sum(intercept=token.value == "1")
        if self.accept("."):
            free = [Name(name, text=name) for name in self._headers if name.casefold() not in self._taken]
            return _Sum(self._unique([(self._numbered(node),) for node in free]))
        if self.at("("):
            with self.brackets():
                return self._bracketed()
        if not self.at(*NAMES):
            raise self.unexpected("a column's name")
        node = self._variable()
        if isinstance(node, Call) and node.function == "offset":
            self._offsets.append(Call("I", node.arguments, text=node.text))
            return _Sum()
        if isinstance(node, Call) and node.function == "s":
            knots = next((int(k.value) for _, k in node.named if isinstance(k, Number)), None)
            self._smooths.append(Smooth(self._checked(node.arguments[0], token, False), knots))
            return _Sum()
        if isinstance(node, Call) and node.function == "ar":
            serial = Autoregression(*node.arguments)
            if self._serial not in (None, serial):
                raise self.error("a formula takes one ar().", token)
            self._serial = serial
            self._reserve(node.arguments)
            return _Sum()
        return _Sum(((self._numbered(node),),))

    def _bracketed(self) -> _Sum:
        smooths, inner = len(self._smooths), self._sum()
        if not self.at("|", "||"):
            return inner
        if len(self._smooths) > smooths:
            raise self.error("s() can't vary by group. Put it outside the group term.")
        correlated, groups = self.take().kind == "|", self._sum().terms
        if not groups or not _ordered(inner):
            raise self.error("a group term needs something on each side of its bar, as in (1 | g).")
        self._varying += [Varying(_ordered(inner), group, correlated) for group in groups]
        return _Sum()

    def _variable(self, whole: bool = False) -> Node:
        first = self.peek()
        start = self.position
        node = self.expression(PRECEDENCE["=="]) if whole else self._atom()
        if self.position - start > _LONGEST_VARIABLE:
            raise self.error("this term is too long. Work it out in a column of its own.", first)
        if whole and isinstance(node, Call) and node.function in ("cbind", "Surv"):
            for part in (*node.arguments, *(value for _, value in node.named)):
                self._checked(part, first, outermost=False)
            return node
        is_term = not (whole and isinstance(node, Call) and node.function in ("offset", "poly", "s"))
        inner = scaled_polynomial(node)
        if inner and not whole:
            self._checked(inner, first, outermost=True)
            return node
        return self._checked(node, first, is_term)

    def _checked(self, node: Node, first: Token, outermost: bool) -> Node:
        for part in walk(node):
            if isinstance(part, Index):
                raise self.error(f'"{part.text}" is not formula syntax. Name a whole column.', first)
            if isinstance(part, Call):
                check_call(part, outermost and part is node, self.error)
        if isinstance(node, Name):  # "price" and "Price" are one variable if they are one column
            same = [header for header in self._spellings if header.casefold() == node.name.casefold()]
            return Name(same[0], text=node.name) if len(same) == 1 else replace(node, text=node.name)
        return node

    def _numbered(self, node: Node) -> Node:
        self._order.setdefault(node, len(self._order))
        return node

    def _crossed(self, left: Sequence[Term], right: Sequence[Term]) -> tuple[Term, ...]:
        if not (left and right):
            raise self.error(
                "* : and / need columns on both sides. Join group terms, offsets and s() with +."
            )
        _check_count(len(left) * len(right), 50 * limits.COEFFICIENTS)
        return self._unique(a + b for a, b in product(left, right))

    def _unique(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        unique = tuple(
            dict.fromkeys(tuple(sorted(dict.fromkeys(term), key=self._order.__getitem__)) for term in terms)
        )
        _check_count(len(unique), limits.COEFFICIENTS)
        return unique


def _ordered(total: _Sum) -> tuple[Term, ...]:
    terms = sorted(total.terms, key=len)
    return tuple(terms) if total.intercept is False else ((), *terms)


def _check_count(terms: int, most: int) -> None:
    limits.refuse_above(terms, most, "The formula expands to {} terms or more", "Use fewer interactions.")
