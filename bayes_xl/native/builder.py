"""LLVM IR as text. Writing it directly is several times faster than building llvmlite's objects."""

from __future__ import annotations

import functools
import itertools
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Value:
    """A register or constant: one number, or a vector of them. Arithmetic on it writes instructions."""

    __slots__ = ("code", "kind", "lanes", "text", "type")

    def __init__(self, code: Builder, text: str, kind: str, lanes: int = 1) -> None:
        self.code = code
        self.text = text
        self.kind = kind  # double, i64, i32, i1 or ptr
        self.lanes = lanes
        self.type = type_of(kind, lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    def _arithmetic(self, name: str, left: Number, right: Number) -> Value:
        # `contract` allows fused multiply-adds, and nothing else that changes a result.
        return self.code.binary(f"f{name} contract" if self.kind == "double" else name, left, right)

    def __add__(self, other: Number) -> Value:
        return self._arithmetic("add", self, other)

    def __sub__(self, other: Number) -> Value:
        return self._arithmetic("sub", self, other)

    def __rsub__(self, other: Number) -> Value:
        return self._arithmetic("sub", other, self)

    def __mul__(self, other: Number) -> Value:
        return self._arithmetic("mul", self, other)

    def __truediv__(self, other: Number) -> Value:
        return self._arithmetic("div", self, other)

    def __rtruediv__(self, other: Number) -> Value:
        return self._arithmetic("div", other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Value:
        return self.code.pure(f"fneg {self}", "double", self.lanes)

    def __and__(self, other: Number) -> Value:
        return self.code.binary("and", self, other)

    def __or__(self, other: Number) -> Value:
        return self.code.binary("or", self, other)

    def __lshift__(self, bits: int) -> Value:
        return self.code.binary("shl", self, bits)

    def __rshift__(self, bits: int) -> Value:
        return self.code.binary("lshr", self, bits)

    def test(self, predicate: str, other: Number) -> Value:
        """A comparison, by LLVM's name for it: olt, oeq, une, slt and so on."""
        instruction = "fcmp" if self.kind == "double" else "icmp"
        return self.code.binary(f"{instruction} {predicate}", self, other, "i1")

    def choose(self, yes: Number, no: Number) -> Value:
        lanes = max(self.lanes, *(item.lanes for item in (yes, no) if isinstance(item, Value)), 1)
        mask = self.code.widened(self, "i1", lanes)
        yes, no = (self.code.widened(item, "double", lanes) for item in (yes, no))
        return self.code.pure(f"select {mask}, {yes}, {no}", "double", lanes)

    def cast(self, instruction: str, kind: str) -> Value:
        return self.code.pure(f"{instruction} {self} to {type_of(kind, self.lanes)}", kind, self.lanes)

    def intrinsic(self, name: str) -> Value:
        suffix = "f64" if self.lanes == 1 else f"v{self.lanes}f64"
        self.code.declarations[f"declare {self.type} @llvm.{name}.{suffix}({self.type})"] = None
        return self.code.pure(f"call {self.type} @llvm.{name}.{suffix}({self})", "double", self.lanes)

    def lane(self, position: int) -> Value:
        return (
            self if self.lanes == 1 else self.code.pure(f"extractelement {self}, i32 {position}", self.kind)
        )

    def lanes_summed(self) -> Value:
        if self.lanes == 1:
            return self
        half = self.lanes // 2
        low, high = (self._shuffled(range(first, first + half)) for first in (0, half))
        return (low + high).lanes_summed()

    def _shuffled(self, picked: range) -> Value:
        if len(picked) == 1:
            return self.lane(picked[0])
        mask = f"<{len(picked)} x i32> <{', '.join(f'i32 {at}' for at in picked)}>"
        return self.code.pure(f"shufflevector {self}, {self.type} poison, {mask}", self.kind, len(picked))


Number = Value | float


@functools.cache
def type_of(kind: str, lanes: int) -> str:
    return kind if lanes == 1 else f"<{lanes} x {kind}>"


class Builder:
    """The body of one function. An instruction without side effects is written once and then reused."""

    def __init__(self) -> None:
        self.lines: list[str] = ["entry:"]
        self.declarations: dict[str, None] = {}
        self._names = itertools.count()
        self._block = "entry"
        self._reusable: dict[str, Value] = {}

    def instruction(self, text: str, kind: str, lanes: int = 1) -> Value:
        result = Value(self, f"%v{next(self._names)}", kind, lanes)
        self.lines.append(f"{result.text} = {text}")
        return result

    def pure(self, text: str, kind: str, lanes: int = 1) -> Value:
        known = self._reusable.get(text)
        if known is None:
            known = self._reusable[text] = self.instruction(text, kind, lanes)
        return known

    def widened(self, number: Number, kind: str, lanes: int) -> Value:
        """A Python number or a single value, in every lane."""
        if not isinstance(number, Value):
            text = f"0x{struct.pack('>d', number).hex()}" if kind == "double" else str(int(number))
            return Value(self, text if lanes == 1 else f"splat ({kind} {text})", kind, lanes)
        if number.lanes == lanes:
            return number
        wide = type_of(number.kind, lanes)
        first = self.pure(f"insertelement {wide} poison, {number}, i32 0", number.kind, lanes)
        mask = f"<{lanes} x i32> zeroinitializer"
        return self.pure(f"shufflevector {first}, {wide} poison, {mask}", number.kind, lanes)

    def binary(self, instruction: str, left: Number, right: Number, result_kind: str | None = None) -> Value:
        model = right if not isinstance(left, Value) or getattr(right, "lanes", 1) > left.lanes else left
        assert isinstance(model, Value)
        kind, lanes = model.kind, model.lanes
        left, right = self.widened(left, kind, lanes), self.widened(right, kind, lanes)
        return self.pure(f"{instruction} {left.type} {left.text}, {right.text}", result_kind or kind, lanes)

    def packed(self, lanes: Sequence[Value]) -> Value:
        if len(lanes) == 1:
            return lanes[0]
        vector = Value(self, "poison", lanes[0].kind, len(lanes))
        for position, lane in enumerate(lanes):
            vector = self.pure(f"insertelement {vector}, {lane}, i32 {position}", lane.kind, len(lanes))
        return vector

    def element(self, array: Value, index: Number, kind: str = "double") -> Value:
        return self.pure(f"getelementptr {kind}, {array}, {self.widened(index, 'i64', 1)}", "ptr")

    def load(self, address: Value, kind: str = "double", lanes: int = 1) -> Value:
        return self.instruction(f"load {type_of(kind, lanes)}, {address}, align 4", kind, lanes)

    def load_constant(self, address: Value, kind: str, lanes: int = 1) -> Value:
        """Load from memory that no call changes, which lets the load leave its loop."""
        return self.pure(f"load {type_of(kind, lanes)}, {address}, align 4, !invariant.load !0", kind, lanes)

    def store(self, value: Value, address: Value) -> None:
        self.lines.append(f"store {value}, {address}, align 4")

    def add_to(self, address: Value, value: Value) -> None:
        self.store(self.load(address, lanes=value.lanes) + value, address)

    @contextmanager
    def loop(self, start: Number, stop: Value, step: int = 1) -> Iterator[Loop]:
        """Emit `for index in range(start, stop, step)`. Only its carried values outlive it."""
        loop = Loop(self, self.widened(start, "i64", 1))
        head, body, done = (f"b{next(self._names)}" for _ in range(3))
        before, outside = self._block, dict(self._reusable)
        self.lines += [f"br label %{head}", f"{head}:"]
        phi_line = len(self.lines)
        self.lines.append(f"br {loop.index.test('slt', stop)}, label %{body}, label %{done}")
        self._start(body)
        yield loop
        loop.update(loop.index, loop.index + step)
        self.lines.append(f"br label %{head}")
        self._join(loop, phi_line, before)
        self._start(done)
        self._reusable = outside

    @contextmanager
    def repeat(self) -> Iterator[Loop]:
        """A loop that runs at least once, and ends when the `finished` that its body sets is true."""
        loop = Loop(self, self.widened(0, "i64", 1))
        body, done = (f"b{next(self._names)}" for _ in range(2))
        before = self._block
        self.lines.append(f"br label %{body}")
        self._start(body)
        phi_line = len(self.lines)
        yield loop
        self.lines.append(f"br {loop.finished}, label %{done}, label %{body}")
        self._join(loop, phi_line, before)
        self._start(done)

    def _join(self, loop: Loop, line: int, before: str) -> None:
        """Insert the phi nodes that take each carried value from before the loop or from its last turn."""
        self.lines[line:line] = [
            f"{value.text} = phi {value.type} [{first.text}, %{before}], [{latest.text}, %{self._block}]"
            for value, (first, latest) in loop.carried.items()
        ]

    def _start(self, block: str) -> None:
        self._block = block
        self.lines.append(f"{block}:")

    def fresh(self, like: Value) -> Value:
        return Value(self, f"%v{next(self._names)}", like.kind, like.lanes)


class Loop:
    """The values that pass from one turn of a loop to the next."""

    def __init__(self, code: Builder, start: Value) -> None:
        self._code = code
        self.carried: dict[Value, tuple[Value, Value]] = {}
        self.index = self.carry(start)
        self.finished: Value | None = None

    def carry(self, first: Value) -> Value:
        """A value that starts as `first`, from before the loop. After the loop it holds its last update."""
        value = self._code.fresh(first)
        self.carried[value] = (first, value)
        return value

    def update(self, value: Value, latest: Value) -> None:
        self.carried[value] = (self.carried[value][0], latest)
