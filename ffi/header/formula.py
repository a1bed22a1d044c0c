"""Numbers that depend on a macro's arguments, as C expressions. What is known already is worked out."""

import operator
from dataclasses import dataclass
from typing import Any

FOLD = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod,
    "<<": operator.lshift, "&": operator.and_, "|": operator.or_, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip


@dataclass(frozen=True)
class Formula:
    """An operator and its operands. Any other `head` is a macro if it starts with TKW_, or else an argument."""

    head: str
    operands: tuple[Any, ...] = ()


def binary(sign: str, a: Any, b: Any) -> Any:
    if not isinstance(a, Formula) and not isinstance(b, Formula):
        return FOLD[sign](a, b)
    if sign in "+*" and not isinstance(a, Formula):
        a, b = b, a
    if (sign, b) in (("+", 0), ("*", 1), ("/", 1)):
        return a
    if (sign, b) == ("*", 0):
        return 0
    if sign in "+*" and a.head == sign and isinstance(a.operands[1], int) and isinstance(b, int):
        return binary(sign, a.operands[0], FOLD[sign](a.operands[1], b))
    return Formula(sign, (a, b))


def choose(condition: Any, then: Any, otherwise: Any) -> Any:
    if not isinstance(condition, Formula):
        return then if condition else otherwise
    if then == otherwise:
        return then
    if isinstance(then, list):
        return [choose(condition, *pair) for pair in zip(then, otherwise, strict=True)]
    if condition.head in ("<", ">") and condition.operands == (then, otherwise):
        return Formula("TKW_MIN_" if condition.head == "<" else "TKW_MAX_", condition.operands)
    return Formula("?", (condition, then, otherwise))


def arguments(value: Any) -> set[str]:
    if not isinstance(value, Formula):
        return set()
    is_argument = not value.operands and not value.head.startswith("TKW_")
    return {value.head} if is_argument else set().union(*map(arguments, value.operands))


def to_c(value: Any, is_enclosed: bool = False) -> str:
    """`is_enclosed` says that it needs no brackets of its own."""
    if not isinstance(value, Formula):
        return f"~TKW_U_({~value})" if value < 0 else str(int(value))
    if not value.operands:
        return value.head if is_enclosed else f"TKW_U_({value.head})"
    if value.head.startswith("TKW_"):
        return f"{value.head}({', '.join(to_c(operand, True) for operand in value.operands)})"
    if value.head == "?":
        text = "{} ? {} : {}".format(*map(to_c, value.operands))
    else:
        # Sums and products need no brackets in a sum.
        bare = [value.head == "+" and getattr(it, "head", "") in ("+", "*") for it in value.operands]
        text = f" {value.head} ".join(map(to_c, value.operands, bare))
    return text if is_enclosed else f"({text})"


# What the expressions above take for granted.
PRELUDE = {
    "TKW_U_(value)": "((uint64_t)(value))",
    "TKW_MIN_(a, b)": "(TKW_U_(a) < TKW_U_(b) ? TKW_U_(a) : TKW_U_(b))",
    "TKW_MAX_(a, b)": "(TKW_U_(a) > TKW_U_(b) ? TKW_U_(a) : TKW_U_(b))",
    "TKW_BY_POINTER_(narrow, wide)": "TKW_U_(sizeof(void *) == 4 ? (narrow) : (wide))",
    "TKW_POWER_OF_TWO_(n)": "(1 + "
    + " + ".join(f"((n) > {1 << bit} ? TKW_U_({1 << bit}) : 0)" for bit in range(24))
    + ")",
}
