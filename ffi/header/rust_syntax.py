"""Parses the expressions of const functions into tuples, each of which starts with its kind."""

import re
from typing import Any

from formula import Formula
from rust_source import Group, is_group, split, take_generics

Node = tuple[Any, ...]

LEVELS = [
    ["||"],
    ["&&"],
    ["==", "!=", "<", ">", "<=", ">="],
    ["|"],
    ["&"],
    ["<<"],
    ["+", "-"],
    ["*", "/", "%"],
]


def pattern(tokens: list[Any]) -> Node:
    *path, last = [token for token in tokens if token not in ("mut", "&", "::")]
    if is_group(last, "{"):
        return "fields", [(part[0], part[-1]) for part in split(last) if part != [".."]]
    if is_group(last, "["):
        return "first", last[0], last[2]
    if is_group(last, "("):
        parts = [pattern(part) for part in split(last)]
        return ("variant", path[-1], parts) if path else ("tuple", parts)
    return ("variant", last, []) if last[0].isupper() else ("name", last)


class Parser:
    def __init__(self, tokens: list[Any]) -> None:
        self.tokens = list(tokens)

    def peek(self) -> Any:
        return self.tokens[0] if self.tokens else None

    def take(self, token: str) -> bool:
        return self.peek() == token and bool(self.tokens.pop(0))

    def until(self, *ends: str) -> list[Any]:
        taken = []
        while self.peek() not in ends:
            taken.append(self.tokens.pop(0))
        return taken

    def expressions(self) -> list[Node]:
        nodes = []
        while self.tokens:
            nodes.append(self.expression())
            self.take(",")
        return nodes

    def block(self) -> Node:
        statements: list[Node] = []
        while self.tokens:
            if self.take("let") or self.take("const"):
                name = self.until("=", ":")
                self.until("=")
                self.take("=")
                statements.append(
                    ("let", ("name", name[0]) if name == [str(name[0])] else pattern(name), self.expression())
                )
            else:
                node = self.primary(True) if self.peek() in ("if", "match", "while") else self.expression()
                statements.append(("assign", node, self.expression()) if self.take("=") else node)
            self.take(";")
        return "block", statements

    def expression(self, structs: bool = True, level: int = 0) -> Node:
        """In the head of an if or a match, a brace opens no struct."""
        if level == len(LEVELS):
            node = self.unary(structs)
            while self.take("as"):
                node = "cast", node, self.tokens.pop(0)
            return node
        node = self.expression(structs, level + 1)
        while self.peek() in LEVELS[level]:
            node = "binary", self.tokens.pop(0), node, self.expression(structs, level + 1)
        return node

    def unary(self, structs: bool) -> Node:
        if self.take("&") or self.take("*"):
            return self.unary(structs)
        if self.take("!"):
            return "not", self.unary(structs)
        node = self.primary(structs)
        while self.take("."):
            name = self.tokens.pop(0)
            if is_group(self.peek(), "("):
                node = "method", node, name, Parser(self.tokens.pop(0)).expressions()
            else:
                node = "field", node, name
        return node

    def primary(self, structs: bool) -> Node:
        token = self.tokens.pop(0)
        if isinstance(token, Group):
            return Parser(token).group(token.bracket)
        if token == "if":
            condition, then = self.expression(False), self.primary(True)
            return "if", condition, then, self.primary(True) if self.take("else") else ("block", [])
        if token == "match":
            return "match", self.expression(False), Parser(self.tokens.pop(0)).arms()
        if token == "while" and self.take("let"):
            shape, _ = pattern(self.until("=")), self.take("=")
            return "while", shape, self.expression(False), self.primary(True)
        if token == "return":
            return "return", self.expression()
        if token in ("true", "false"):
            return "literal", token == "true"
        if token[0].isdigit():
            return "literal", int(re.sub(r"_?[ui](\d+|size)$", "", token), 0)
        if token[0] == '"':
            return "repeat", ("literal", 0), ("literal", len(token) - 2)
        return self.path(token, structs)

    def group(self, bracket: str) -> Node:
        if bracket == "{":
            return self.block()
        if bracket == "[" and ";" in self.tokens:
            return "repeat", Parser(self.until(";")).expression(), Parser(self.tokens[1:]).expression()
        nodes = self.expressions()
        return nodes[0] if bracket == "(" and len(nodes) == 1 else ("list", nodes)

    def arms(self) -> list[Node]:
        arms: list[Node] = []
        while self.tokens:
            shape = pattern(self.until("=>", "if"))
            guard = self.expression() if self.take("if") else ("literal", True)
            self.take("=>")
            arms.append((shape, guard, self.expression()))
            self.take(",")
        return arms

    def path(self, first: str, structs: bool) -> Node:
        names, generics = [first], []
        while self.take("::"):
            if self.peek() == "<":
                generics = take_generics(self.tokens)
            else:
                names.append(self.tokens.pop(0))
        if first == "cfg" and self.take("!"):
            # The largest build is the one with everything. Only these take enough to be worth a switch.
            condition = str(self.tokens.pop(0))
            if "'not', ['target_os', '=', '\"none\"']" in condition:
                return "literal", Formula("TKW_HAS_OS_")
            return "literal", Formula("TKW_COMPRESSION_") if '"compression"' in condition else True
        if first == "matches" and self.take("!"):
            subject, shape = split(self.tokens.pop(0))
            yes, no = ("literal", True), ("literal", False)
            return (
                "match",
                Parser(subject).expression(),
                [(pattern(shape), yes, yes), (("name", "_"), yes, no)],
            )
        if is_group(self.peek(), "("):
            return "call", names, generics, Parser(self.tokens.pop(0)).expressions()
        if structs and is_group(self.peek(), "{"):
            return "struct", names, Parser(self.tokens.pop(0)).fields()
        return "path", names

    def fields(self) -> dict[str, Node]:
        fields = {}
        while self.tokens:
            name = self.tokens.pop(0)
            fields[name] = self.expression() if name == ".." or self.take(":") else ("path", [name])
            self.take(",")
        return fields
