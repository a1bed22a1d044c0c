"""Runs const functions on numbers and formulas. It knows only the Rust that the memory formulas use.

Arguments are within their settings' limits, and C computes in 64 bits, so nothing saturates and no cast cuts.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from formula import Formula, binary, choose
from rust_source import Group, Item, Module, is_group, split, take_generics, take_prefix, tokenize
from rust_syntax import Node, Parser

Lazy = Callable[[], Any]


@dataclass
class Struct:
    """Fields are worked out only when they are read, so those that no size depends on may hold any Rust."""

    type: Item
    fields: dict[str, Lazy]


@dataclass
class Variant:
    name: str
    values: list[Any]
    type: Item | None = None


@dataclass
class Repeat:
    """A slice or a text of equal elements."""

    element: Any
    len: Any


@dataclass
class Type:
    tokens: list[Any]
    scope: Scope


class Return(Exception):
    pass


# Types that a macro or another crate declares.
OPAQUE = {"Duration": "u64", "Instant": "u64", "Fixed": "i32", "Vec2": "[i32; 2]", "Vec3": "[i32; 3]"}

METHODS: dict[str, Callable[..., Any]] = {
    "saturating_add": partial(binary, "+"),
    "saturating_mul": partial(binary, "*"),
    "saturating_sub": lambda a, b: choose(binary(">", a, b), binary("-", a, b), 0),
    "div_ceil": lambda a, b: binary("/", binary("+", a, binary("-", b, 1)), b),
    "next_power_of_two": lambda a: Formula("TKW_POWER_OF_TWO_", (a,)),
    "checked_next_power_of_two": lambda a: Variant("Some", [Formula("TKW_POWER_OF_TWO_", (a,))]),
    # A Duration is its number of milliseconds.
    "as_millis": lambda a: a,
    "millis": lambda a: a,
    "len": lambda a: a.len if isinstance(a, Repeat) else len(a),
    "split_at": lambda a, at: [Repeat(a.element, at)],
}


def assigned(target: Struct, names: list[str], value: Any) -> Struct:
    inner = assigned(target.fields[names[0]](), names[1:], value) if names[1:] else value
    return Struct(target.type, target.fields | {names[0]: lambda: inner})


@dataclass
class Scope:
    item: Item
    values: dict[str, Any]
    types: dict[str, Type]
    # Sees every call's function, arguments and result, and gives what stands for the result.
    on_call: Callable[[Item, list[Any], Any], Any]
    # The size of a type whose layout only the compiler knows.
    measure: Callable[[Item], Any]

    def enter(self, item: Item, values: dict[str, Any], generics: list[list[Any]]) -> Scope:
        names = item.generics or (item.owner.generics if item.owner else [])
        types = {name: Type(tokens, self) for name, tokens in zip(names, generics)}
        return replace(self, item=item, values=values, types=types if generics else self.types)

    def find(self, path: list[str]) -> Item | Module | None:
        if path == ["Self"]:
            return self.item.owner
        owner = self.find(path[:-1]) if path[1:] else None
        return owner.members.get(path[-1]) if isinstance(owner, Item) else self.item.module.find(path)

    def need(self, path: list[str]) -> Item:
        item = self.find(path)
        if not isinstance(item, Item):
            raise LookupError(f"cannot find {'::'.join(path)}")
        return item

    def call(self, item: Item, arguments: list[Any], generics: list[list[Any]]) -> Any:
        scope = self.enter(item, dict(zip(parameters(item), arguments, strict=True)), generics)
        try:
            result = scope.run(Parser(item.tokens[-1]).block())
        except Return as early:
            result = early.args[0]
        except Exception as error:
            error.add_note(f"in {item.name}, in {item.module.file}")
            raise
        return self.on_call(item, arguments, result)

    def layout(self, tokens: list[Any]) -> tuple[Any, int]:
        """The size and alignment of a table's element, which has no padding."""
        if is_group(tokens[0], "["):
            element, count = split(tokens[0], ";")
            size, alignment = self.layout(element)
            return size * self.run(Parser(count).expression()), alignment
        if tokens[0] in self.types:
            return self.types[tokens[0]].scope.layout(self.types[tokens[0]].tokens)
        if tokens[0] == "usize":
            return Formula("TKW_BY_POINTER_", (4, 8)), 8
        if tokens[0] in OPAQUE:
            return self.layout(tokenize(OPAQUE[tokens[0]]))
        if scalar := re.fullmatch(r"bool|[ui](\d+)", tokens[0]):
            return int(scalar[1] or 8) // 8, int(scalar[1] or 8) // 8
        end = tokens.index("<") if "<" in tokens else len(tokens)
        item = self.need(tokens[:end:2])
        if item.name == "Block" and item.module.file.name == "object.rs":
            argument = self.types[tokens[end + 1]]
            return self.measure(argument.scope.need(argument.tokens)), 8
        scope = self.enter(item, {}, take_generics(tokens[end:]))
        if item.kind == "type":
            return scope.layout(item.tokens[1:])
        if item.kind == "enum":
            return scope.layout(re.findall(r"repr \[(\w+)", item.prefix))
        fields = split(item.tokens[-1])
        for field in fields:
            take_prefix(field)
        sizes, alignments = zip(*(scope.layout(it[2:] if it[1:2] == [":"] else it) for it in fields))
        return sum(sizes), max(*alignments, 1, *map(int, re.findall(r"align \[(\d+)", item.prefix)))

    def bind(self, shape: Node, value: Any) -> bool:
        match shape:
            case "name", name:
                self.values[name] = value
            case "fields", names:
                self.values.update({name: value.fields[field]() for field, name in names})
            case "tuple", parts:
                return all(map(self.bind, parts, value))
            case "variant", name, parts:
                return bool(value.name == name) and all(map(self.bind, parts, value.values))
            case "first", first, rest:
                # Looking at one of many equal elements tells as much as looking at all.
                elements = [value.element] if isinstance(value, Repeat) else value
                if not elements:
                    return False
                self.values.update({first: elements[0], rest: elements[1:]})
        return True

    def assign(self, target: Node, value: Any) -> None:
        if target[0] == "list":
            for pair in zip(target[1], value, strict=True):
                self.assign(*pair)
            return
        names: list[str] = []
        while target[0] == "field":
            target, names = target[1], [target[2], *names]
        name = target[1][0]
        self.values[name] = assigned(self.values[name], names, value) if names else value

    def branch(self, condition: Any, then: Lazy, otherwise: Lazy) -> Any:
        if isinstance(condition, Formula):
            return choose(condition, then(), otherwise())
        return then() if condition else otherwise()

    def match(self, value: Any, arms: list[Node]) -> Any:
        (shape, guard, body), *rest = arms
        scope = replace(self, values=dict(self.values))
        condition = scope.bind(shape, value) and scope.run(guard)
        return self.branch(condition, partial(scope.run, body), partial(self.match, value, rest))

    def path(self, names: list[str]) -> Any:
        if len(names) == 1 and names[0] in self.values:
            return self.values[names[0]]
        if limit := re.fullmatch(r"u(\d+)::MAX", "::".join(names)):
            return 2 ** int(limit[1]) - 1
        if names[0] in OPAQUE and names[1:] == ["ZERO"]:
            return 0
        if names == ["None"]:
            return Variant("None", [])
        if names[1:] and not self.find(names):
            return Variant(names[-1], [], self.need(names[:-1]))
        item = self.need(names)
        return self.enter(item, {}, []).run(Parser(item.tokens[item.tokens.index("=") + 1 :]).expression())

    def call_path(self, names: list[str], generics: list[list[Any]], values: list[Any]) -> Any:
        if names[-1] in ("size_of", "align_of"):
            return self.layout(generics[0])[names[-1] == "align_of"]
        if names[0] == "Duration":
            return binary("*", values[0], {"from_millis": 1, "from_secs": 1000}[names[1]])
        if names[-1] in ("Some", "from_utf8"):
            return Variant("Some" if names == ["Some"] else "Ok", values)
        item = self.need(names)
        if item.kind == "struct":
            return Struct(item, {str(at): partial(values.__getitem__, at) for at in range(len(values))})
        return self.call(item, values, generics)

    def run(self, node: Node) -> Any:
        match node:
            case "literal", value:
                return value
            case "path", names:
                return self.path(names)
            case "list", nodes:
                return [self.run(it) for it in nodes]
            case "repeat", element, count:
                return Repeat(self.run(element), self.run(count))
            case "struct", names, fields:
                frozen = replace(self, values=dict(self.values))
                base = self.run(fields[".."]).fields if ".." in fields else {}
                return Struct(
                    self.need(names), base | {name: partial(frozen.run, it) for name, it in fields.items()}
                )
            case "field", subject, name:
                value = self.run(subject)
                return value[int(name)] if isinstance(value, list) else value.fields[name]()
            case "cast", subject, _:
                value = self.run(subject)
                return (
                    value.name
                    if isinstance(value, Variant)
                    else int(value)
                    if isinstance(value, bool)
                    else value
                )
            case "not", subject:
                value = self.run(subject)
                return not value if isinstance(value, bool) else ~value
            case "binary", "&&", a, b:
                return self.branch(self.run(a), partial(self.run, b), lambda: False)
            case "binary", "||", a, b:
                return self.branch(self.run(a), lambda: True, partial(self.run, b))
            case "binary", sign, a, b:
                return binary(sign, self.run(a), self.run(b))
            case "call", names, generics, arguments:
                return self.call_path(names, generics, [self.run(it) for it in arguments])
            case "method", subject, name, arguments:
                values = [self.run(it) for it in (subject, *arguments)]
                owner = getattr(values[0], "type", None)
                return self.call(owner.members[name], values, []) if owner else METHODS[name](*values)
            case "if", condition, then, otherwise:
                return self.branch(self.run(condition), partial(self.run, then), partial(self.run, otherwise))
            case "match", subject, arms:
                return self.match(self.run(subject), arms)
            case "block", statements:
                return [None, *map(self.run, statements)][-1]
            case "return", subject:
                raise Return(self.run(subject))
            case "let", shape, subject:
                self.bind(shape, self.run(subject))
            case "while", shape, subject, body:
                while self.bind(shape, self.run(subject)):
                    self.run(body)
            case "assign", target, subject:
                self.assign(target, self.run(subject))
            case _:
                raise SyntaxError(f"cannot translate {node}")


def parameters(function: Item) -> list[str]:
    declared: Group = function.tokens[0]
    return [next(token for token in part if token not in ("&", "mut")) for part in split(declared)]
