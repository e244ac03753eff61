"""The LLVM text of one function, a block at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from miniapl.backends.native.scalar import words as k

Routine = Callable[..., Any]  # a function of the library
PREFIX = "miniapl."  # of our symbols, which share one table with any other user of llvmlite


class Module:
    """What the functions of one module share."""

    def __init__(self) -> None:
        self.declarations: set[str] = set()
        self.definitions: list[str] = []
        self.needs: set[str] = set()  # the symbols that it uses and does not define

    def outside(self, name: str) -> str:
        self.needs.add(name)
        return f"@{PREFIX}{name}"

    def reference(self, function: Routine, form: Any = None) -> str:
        """How to call a function of the library. `form` is for those of `pervasion`."""
        raise NotImplementedError

    def text(self) -> str:
        return "\n".join([*self.declarations, *self.definitions])


_TYPES = {"bool": "i1", "float": "double", "None": "void"}


def signature(function: Routine) -> tuple[str, list[str]]:
    """The types of a library function's result, and of its arguments."""
    *arguments, result = [_TYPES.get(each, "i64") for each in function.__annotations__.values()]
    return result, arguments


class Writer:
    """Every function's first argument is `%run`, the address of the fields in `words.RUN`."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.opening: list[str] = []  # the first block, which is written last
        self.lines: list[str] = []
        self.count = 0
        self.block = "start"  # the one being written; "" after a branch

    def emit(self, instruction: str) -> str:
        self.count += 1
        self.do(f"{(name := f'%t{self.count}')} = {instruction}")
        return name

    def do(self, instruction: str) -> None:
        if not self.block:
            self.place(self.label())
        self.lines.append(instruction)

    def declare(self, declaration: str) -> None:
        self.module.declarations.add(declaration)

    def label(self) -> str:
        self.count += 1
        return f"b{self.count}"

    def place(self, label: str) -> None:
        self.jump(label)
        self.lines.append(f"{label}:")
        self.block = label

    def end(self, instruction: str) -> None:
        if self.block:
            self.lines.append(instruction)
        self.block = ""

    def jump(self, label: str) -> None:
        self.end(f"br label %{label}")

    def branch(self, test: str, yes: str, no: str, hint: str = "") -> None:
        self.end(f"br i1 {test}, label %{yes}, label %{no}{hint}")

    def leave_if(self, test: str, label: str) -> None:
        """A branch that is seldom taken."""
        self.declare('!0 = !{!"branch_weights", i32 1, i32 1000}')
        onward = self.label()
        self.branch(test, label, onward, ", !prof !0")
        self.place(onward)

    @contextlib.contextmanager
    def only_if(self, test: str, seldom: bool = False) -> Iterator[None]:
        inside, after = self.label(), self.label()
        self.declare('!0 = !{!"branch_weights", i32 1, i32 1000}')
        self.branch(test, inside, after, ", !prof !0" * seldom)
        self.place(inside)
        yield
        self.place(after)

    def either(
        self, quick: Callable[[str], str], slow: Callable[[], str], type_: str = "i64"
    ) -> str:
        """What `quick` gives, unless it goes to the label that it is given."""
        otherwise, done = self.label(), self.label()
        ends = [f"[{quick(otherwise)}, %{self.block}]"]
        self.jump(done)
        self.place(otherwise)
        ends.append(f"[{slow()}, %{self.block}]")
        self.place(done)
        return self.emit(f"phi {type_} {', '.join(ends)}")

    def variable(self, type_: str = "i64") -> str:
        self.count += 1
        self.opening.append(f"%v{self.count} = alloca {type_}")
        return f"%v{self.count}"

    def load(self, place: str, type_: str = "i64") -> str:
        return self.emit(f"load {type_}, ptr {place}")

    def store(self, value: object, place: str, type_: str = "i64") -> None:
        self.do(f"store {type_} {value}, ptr {place}")

    def at(self, base: str, offset: object) -> str:
        return self.emit(f"getelementptr i8, ptr {base}, i64 {offset}")

    def address(self, word: str, tag: int = 0) -> str:
        return self.emit(f"inttoptr i64 {self.emit(f'sub i64 {word}, {tag}')} to ptr")

    def run_field(self, name: str) -> str:
        return self.at("%run", k.RUN[name].offset)

    def item_place(self, box: str, at: object) -> str:
        start = self.at(self.address(box, k.BOX), k.HEADER)
        return self.emit(f"getelementptr i64, ptr {start}, i64 {at}")

    def equal(self, x: object, y: object) -> str:
        return self.emit(f"icmp eq i64 {x}, {y}")

    def among(self, x: str, low: int, count: int, holds: bool = True) -> str:
        """Whether a word is one of so many, from `low` up."""
        test = "ult" if holds else "uge"
        return self.emit(f"icmp {test} i64 {self.emit(f'sub i64 {x}, {low}')}, {count}")

    def is_signal(self, x: str) -> str:
        return self.among(x, k.FAILED, k.SIGNALS)

    def stack_top(self) -> str:
        self.declare("declare ptr @llvm.stacksave.p0()")
        return self.emit(f"ptrtoint ptr {self.emit('call ptr @llvm.stacksave.p0()')} to i64")

    def use(self, function: Routine, *arguments: object, form: Any = None) -> str:
        """Call a function of the library."""
        result, types = signature(function)
        given = "".join([f", {t} {each}" for t, each in zip(types, arguments, strict=True)])
        call = f"call {result} {self.module.reference(function, form)}(ptr %run{given})"
        if result != "void":
            return self.emit(call)
        self.do(call)
        return ""

    def define(self, head: str) -> None:
        """Put the finished function in its module."""
        lines = [f"define {head} {{", *self.opening, "br label %start", "start:", *self.lines, "}"]
        self.module.definitions.append("\n".join(lines))
