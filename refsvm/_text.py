"""The pieces of messages: numbers, counts and lists, and users' text made safe to show."""

import re
from decimal import ROUND_CEILING, Context
from fractions import Fraction

_LONGEST_QUOTE = 40
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_FORMULA = re.compile(r"""(^|[,;])(?=[ "]*(?:[=@]|[+-](?![\w .]*$)))""")


def printable(text: str) -> str:
    r"""The text with control, bidi and other invisible characters written as escapes.

    >>> print(printable("a\x1b[2J\u202eb\n"))
    a\x1b[2J\u202eb\n
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str) -> str:
    """The text, printable and shortened, in double quotes."""
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return f'"{printable(text)}"'


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def apart(one: float, other: float, digits: int = 6) -> tuple[str, str]:
    """Two numbers to at least so many digits, and to more where they would look equal.

    >>> apart(0.9979999, 0.998, 3)
    ('0.9979999', '0.998')
    """
    while digits < 17 and one != other and f"{one:.{digits}g}" == f"{other:.{digits}g}":
        digits += 1
    return f"{one + 0:.{digits}g}", f"{other + 0:.{digits}g}"


def rounded_up(bound: Fraction | float) -> str:
    """The bound rounded up to two digits. The rounding of a float itself does not count.

    >>> rounded_up(0.002), rounded_up(0.104), rounded_up(Fraction(1, 10**400))
    ('0.002', '0.11', '1.0e-400')
    """
    eased = Fraction(bound) * (1 - Fraction(1, 2**44))
    shown = Context(2, ROUND_CEILING).divide(eased.numerator, eased.denominator)
    return f"{float(shown):.2g}" if abs(shown.adjusted()) < 300 else f"{shown:g}"


def denoised(value: float, size: float) -> float:
    """The value, or 0 if it is only the rounding noise of numbers of that size.

    >>> denoised(-3.9e-30, 1), denoised(-3.9e-30, 1e-29)
    (0.0, -3.9e-30)
    """
    return 0.0 if abs(value) <= 1e-12 * size else value


def flag(argument: str) -> str:
    """The command line's name for an argument of a problem."""
    return "-C" if argument == "C" else "--" + argument.replace("_", "-")


def listed(items: list[str], most: int = 10) -> str:
    """The first few of the items, and a count of the rest."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")


def label_text(label: object) -> str:
    """A label as a data file would have it: 1, not 1.0."""
    if isinstance(label, float) and label.is_integer() and abs(label) < 2**53:
        label = int(label)
    return printable(str(label))


def label_cell(label: object) -> str:
    """A label as a file gets it: unchanged, unless it would break its line or run as a formula.

    >>> label_cell("-ve"), label_cell("=1+1"), label_cell(-1.0)
    ('-ve', "'=1+1", '-1')
    """
    if not isinstance(label, str):
        return label_text(label)
    return _FORMULA.sub(r"\1'", _CONTROLS.sub(lambda found: printable(found[0]), label))
