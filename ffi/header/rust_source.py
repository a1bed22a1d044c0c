"""Reads the items of Rust crates, and finds what a path names. Function bodies stay tokens."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TOKEN = re.compile(
    r"""\s+|//.*|(r\#".*?"\#|[bc]?"(?:\\[\s\S]|[^"\\])*"|b?'(?:\\.[^']*|[^'\\])'|'?\w+"""
    r"""|::|->|=>|\.\.=?|&&|\|\||<<|[=!<>]=|.)"""
)
WITH_BODY = ("enum", "fn", "impl", "mod", "struct", "trait", "!")


class Group(list[Any]):
    """The tokens between a pair of brackets."""

    def __init__(self, bracket: str) -> None:
        self.bracket = bracket


def is_group(token: Any, bracket: str) -> bool:
    return isinstance(token, Group) and token.bracket == bracket


def tokenize(source: str) -> Group:
    stack = [Group("")]
    for token in [it for it in TOKEN.findall(source) if it]:
        if token in ("(", "[", "{"):
            stack.append(Group(token))
            stack[-2].append(stack[-1])
        elif token in (")", "]", "}"):
            stack.pop()
        else:
            stack[-1].append(token)
    return stack[0]


def split(tokens: list[Any], separator: str = ",") -> list[list[Any]]:
    """Cuts a list of types or declarations, in which angle brackets pair up."""
    parts: list[list[Any]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "<") - (token == ">")
        if token == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def take_generics(tokens: list[Any]) -> list[list[Any]]:
    """Removes a leading <...>, and gives its parts that are not lifetimes."""
    if tokens[:1] != ["<"]:
        return []
    end = next(at for at in range(2, len(tokens) + 1) if tokens[:at].count("<") == tokens[:at].count(">"))
    parts = split(tokens[1 : end - 1])
    del tokens[:end]
    return [part for part in parts if not str(part[0]).startswith("'")]


def take_prefix(tokens: list[Any]) -> str:
    """Removes leading attributes and visibility, and gives them as text."""
    prefix = []
    while tokens[:1] in (["#"], ["pub"]):
        prefix.append(tokens.pop(0))
        if tokens[0] == "!":
            del tokens[0]
        if is_group(tokens[0], "[" if prefix[-1] == "#" else "("):
            prefix.append(tokens.pop(0))
    return re.sub(r"[',]", "", str(prefix))


@dataclass(eq=False)
class Item:
    kind: str
    name: str
    module: Module
    prefix: str
    generics: list[str]
    tokens: list[Any]
    owner: Item | None = None
    members: dict[str, Item] = field(default_factory=dict)


class Module:
    def __init__(self, file: Path, parent: Module | None, crates: dict[str, Module]) -> None:
        self.file, self.parent, self.crates = file, parent, crates
        self.root: Module = parent.root if parent else self
        self.names: dict[str, Item | Module] = {}
        self.imports: dict[str, list[str]] = {}
        self.globs: list[list[str]] = []
        self.impls: list[Item] = []
        for item in self.read_items(tokenize(file.read_text())):
            if item.kind == "impl":
                self.impls.append(item)
            elif item.kind == "use":
                self.read_use([], item.tokens)
            elif item.kind != "mod":
                self.names[item.name] = item
            elif not item.tokens:
                folder = file.parent if file.stem in ("lib", "mod") else file.with_suffix("")
                place = folder / f"{item.name}.rs"
                self.names[item.name] = Module(
                    place if place.exists() else folder / item.name / "mod.rs", self, crates
                )

    def read_items(self, tokens: list[Any]) -> list[Item]:
        """Every feature counts as on."""
        items, start = [], 0
        for end, token in enumerate(tokens):
            head = tokens[start:end] if is_group(token, "{") else []
            # Braces in a constant's value do not end it.
            has_body = any(word in (head[: head.index("=")] if "=" in head else head) for word in WITH_BODY)
            if token != ";" and not has_body:
                continue
            rest, start = tokens[start : end + (token != ";")], end + 1
            prefix = take_prefix(rest)
            while rest[:1] == ["unsafe"] or rest[:2] in (["const", "fn"], ["const", "unsafe"]):
                del rest[0]
            if not rest or re.search(r"cfg \[(test|not|all \[test)", prefix):
                continue
            kind = rest.pop(0)
            if kind in ("use", "impl", "mod", "fn", "const", "struct", "enum", "type"):
                name = "" if kind in ("use", "impl") else rest.pop(0)
                generics = [part[part[0] == "const"] for part in take_generics(rest)]
                items.append(Item(kind, name, self, prefix, generics, rest))
        return items

    def read_use(self, path: list[str], tokens: list[Any]) -> None:
        *names, last = [token for token in tokens if token != "::"]
        if isinstance(last, Group):
            for part in split(last):
                self.read_use(path + names, part)
        elif last == "*":
            self.globs.append(path + names)
        elif names[-1:] == ["as"]:
            self.imports[last] = path + names[:-1]
        elif last == "self":
            self.imports[path[-1]] = path
        else:
            self.imports[last] = path + names + [last]

    def link(self) -> None:
        """Gives each type the functions and constants of its own impl blocks."""
        for block in self.impls:
            owner = self.find([block.tokens[0]]) if isinstance(block.tokens[0], str) else None
            if isinstance(owner, Item) and "for" not in block.tokens:
                for item in self.read_items(block.tokens[-1]):
                    item.owner, owner.members[item.name] = owner, item
        for child in self.names.values():
            if isinstance(child, Module):
                child.link()

    def find(
        self, path: list[str], seen: frozenset[tuple[Module, str]] = frozenset()
    ) -> Item | Module | None:
        name, *rest = path
        if (self, name) in seen:
            return None
        inner = seen | {(self, name)}
        found = {"crate": self.root, "self": self, "super": self.parent}.get(name) or self.names.get(name)
        if not found and name in self.imports:
            found = self.find(self.imports[name], inner)
        found = found or self.crates.get(name)
        for glob in self.globs:
            found = found or self.find([*glob, name], inner)
        if not rest:
            return found
        return found.find(rest, inner) if isinstance(found, Module) else None


def read_crates(roots: dict[str, Path]) -> dict[str, Module]:
    crates: dict[str, Module] = {}
    for name, root in roots.items():
        crates[name] = Module(root, None, crates)
    for crate in crates.values():
        crate.link()
    return crates
