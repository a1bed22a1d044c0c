"""Prints the header's size macros: src/sizes and the core's memory formulas, translated into C.

Usage: sizes.py NARROW WIDE, which are rustc's lists of type sizes for 32 and for 64 bits.
"""

import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from evaluate import Scope, parameters
from formula import PRELUDE, Formula, arguments, to_c
from rust_source import Item, Module, read_crates

ROOT = Path(__file__).resolve().parents[2]
# A shorter result stays in its caller's macro.
HELPER_LENGTH = 60


def define(head: str, body: str) -> str:
    text = f"#define {head} {body}"
    return " \\\n".join(textwrap.wrap(text, 108, subsequent_indent="    ", break_long_words=False))


def measure(item: Item) -> Formula:
    """Rounded up, since another compiler or target may lay the object out a little differently."""
    sizes = []
    for listing in sys.argv[1:3]:
        (size,) = set(re.findall(rf"\b{item.name}>`: (\d+) bytes", listing))
        sizes.append((int(size) + 16 + 31) // 32 * 32)
    return Formula("TKW_BY_POINTER_", tuple(sizes))


class Macros:
    """Makes a macro of each public function under `module`, and a helper of each long result on the way."""

    def __init__(self, module: Module) -> None:
        files = [it for it in module.names.values() if isinstance(it, Module)]
        items = [it for file in files for it in file.names.values() if isinstance(it, Item)]
        self.public = [it for it in items if it.prefix.startswith("[pub")]
        self.helpers: dict[Formula, Formula] = {}
        self.current = self.public[0]

    def on_call(self, function: Item, values: list[Any], result: Any) -> Any:
        if function is self.current or not isinstance(result, Formula) or len(to_c(result)) < HELPER_LENGTH:
            return result
        if function.module.file.name == "mem.rs":
            # Their names would say nothing about what is being sized.
            return result
        if function in self.public:
            return Formula(f"TKW_{function.name.upper()}", tuple(values))
        if result not in self.helpers and result not in self.helpers.values():
            owner = re.sub(r"(?<=.)(?=[A-Z])", "_", function.owner.name + "_") if function.owner else ""
            name = f"TKW_{owner}{function.name}_".upper()
            count = sum(helper.head.rstrip("0123456789_") + "_" == name for helper in self.helpers.values())
            names = tuple(map(Formula, sorted(arguments(result))))
            self.helpers[result] = Formula(f"{name}{count + 1}_" if count else name, names)
        return self.helpers.get(result, result)

    def translate(self, function: Item) -> str:
        self.current, names = function, parameters(function)
        count = len(self.helpers)
        result = Scope(function, {}, {}, self.on_call, measure).call(function, [*map(Formula, names)], [])
        if names and f"{function.name}_for" in function.module.names:
            # A short form only calls the long one, and needs none of the helpers that were made on the way.
            self.helpers = dict(list(self.helpers.items())[:count])
        comment = re.search(rf"/(// .*\n)pub const fn {function.name}\(", function.module.file.read_text())
        head = f"TKW_{function.name.upper()}" + (f"({', '.join(names)})" if names else "")
        return (comment[1] if comment else "") + define(head, to_c(result))


def main() -> None:
    crates = read_crates({"tickwire": ROOT / "core/src/lib.rs", "tickwire_ffi": ROOT / "ffi/src/lib.rs"})
    module = crates["tickwire_ffi"].names["sizes"]
    assert isinstance(module, Module)
    macros = Macros(module)
    print(*map(macros.translate, macros.public), sep="\n")
    print("\n// Names that end in an underscore are the workings of the macros above, and may change.")
    print(*(define(*macro) for macro in PRELUDE.items()), sep="\n")
    print(*(define(to_c(call), to_c(body)) for body, call in macros.helpers.items()), sep="\n")


if __name__ == "__main__":
    main()
