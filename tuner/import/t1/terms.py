"""The text of EXPRs, with brackets where they are needed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from .syntax import Unsupported
from .values import check_bits

CHOICE, OR, AND, COMPARISON, BITS, SUM, PRODUCT, PREFIX, TIGHTEST = range(9)
PRECEDENCE = {
    **{"||": OR, "&&": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "%": PRODUCT},
    **dict.fromkeys(("&", "|", "^", "<<", ">>"), BITS),
}


@dataclass(frozen=True)
class Term:
    text: str
    precedence: int = TIGHTEST

    def __post_init__(self) -> None:
        if len(self.text) > 20_000:
            raise Unsupported("it would be too long for a template")

    def operand(self, least: int) -> str:
        # Python and C++ rank operations on bits differently, so those always get brackets.
        is_bare = self.precedence >= least and self.precedence != BITS
        return self.text if is_bare else f"({self.text})"


def number(value: int) -> Term:
    check_bits(value.bit_length(), 63)
    return Term(str(int(value)), PREFIX if value < 0 else TIGHTEST)


def prefix(symbol: str, operand: Term) -> Term:
    return Term(symbol + operand.operand(TIGHTEST), PREFIX)


def infix(left: Term, symbol: str, right: Term) -> Term:
    own = PRECEDENCE.get(symbol, COMPARISON)

    def side(term: Term, groups: bool) -> str:
        least = PREFIX if own == BITS else max(own + 1, COMPARISON)
        return term.operand(own if groups and term.precedence == own else least)

    return Term(f"{side(left, own <= AND or own >= SUM)} {symbol} {side(right, own <= AND)}", own)


def joined(terms: Iterable[Term], symbol: str) -> Term:
    return reduce(lambda left, right: infix(left, symbol, right), terms)


def choice(condition: Term, if_true: Term, if_false: Term) -> Term:
    text = f"{condition.operand(COMPARISON)} ? {if_true.operand(COMPARISON)} : {if_false.text}"
    return Term(text, CHOICE)


def call(function: str, *arguments: Term) -> Term:
    return Term(f"{function}({', '.join(each.text for each in arguments)})")


def floored(left: Term, symbol: str, right: Term) -> Term:
    """Python's `%` has the sign of the divisor, and its `//` rounds down."""
    remainder = infix(infix(infix(left, "%", right), "+", right), "%", right)
    return remainder if symbol == "%" else infix(infix(left, "-", remainder), "/", right)
