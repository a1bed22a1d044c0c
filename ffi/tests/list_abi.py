"""Prints the ABI in the headers, a fact a line, so that whatever breaks a compiled program removes a line.

Usage: list_abi.py HEADER...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from header import Header, Variable


def type_of(variable: Variable) -> str:
    const, count = "const " * variable.is_const, f"[{variable.count}]" * (variable.count > 1)
    return f"{const}{variable.base}{'*' * variable.stars}{count}"


def facts(header: Header) -> Iterator[str]:
    for macro in header.macros:
        # A size macro's value follows the library's formula, so only its name and arguments are promised.
        head = re.split(r"(?<!,) ", macro)[0]
        if not head.split("(")[0].endswith("_"):
            is_size = re.search("_BYTES(_FOR)?[(]|DIRECT_INPUTS_BYTES", head) or "TKW_BY_POINTER_" in macro
            yield f"#define {head if is_size else macro}"
    yield from (f"handle {name}" for name in header.handles)
    yield from (f"typedef {name}: {base}" for name, base in header.aliases.items())
    for name, fields in header.structs.items():
        members = [f"{type_of(field)} {field.name}" for field in fields]
        if header.may_grow(name):
            yield from (f"struct {name} field {index:02}: {member}" for index, member in enumerate(members))
        else:
            yield f"struct {name} {{ {'; '.join(members)} }}"
        for field in fields:
            if header.may_grow(field.base) and not field.stars:
                sys.exit(f"{name}.{field.name} would move what follows it when {field.base} grows")
    for name, (result, parameters) in header.functions.items():
        yield f"function {name}({', '.join(map(type_of, parameters))}) -> {result}"


if __name__ == "__main__":
    print(*facts(Header("".join(Path(path).read_text() for path in sys.argv[1:]))), sep="\n")
