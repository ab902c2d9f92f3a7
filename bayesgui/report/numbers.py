"""Numbers rounded to their uncertainty."""

import math
import re
from contextlib import suppress

from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import names_of
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.program import evaluate
from bayesgui.model.formula.spellings import as_meant
from bayesgui.model.formula.symbols import SUPERSCRIPTS

MINUS = "\N{MINUS SIGN}"
_DASHES = f"[{MINUS}\N{HYPHEN}-\N{EM DASH}]"  # what word processors make of a minus


def last_place(uncertainty: float, digits: int = 2) -> int:
    """The power of ten of the last digit worth printing."""
    if not 0 < uncertainty < math.inf:
        return -6
    return int(f"{uncertainty:.{digits - 1}e}".partition("e")[2]) - digits + 1


def together(values: list[float], place: int) -> tuple[list[str], str]:
    """The values to `place`, and any power of ten that they share."""
    largest = max([abs(v) for v in values if math.isfinite(v)] + [10.0**place])
    power = math.floor(math.log10(largest) + 1e-9)
    if -4 < power < 6 or (power >= 6 and place <= 0):
        power = 0
    texts = []
    for value in values:
        text = (
            "∞"
            if math.isinf(value)
            else f"{round(abs(float(value)), -place) / 10.0**power:.{max(power - place, 0)}f}"
        )
        texts.append(MINUS + text if value < 0 and text.strip("0.") else text)
    scaled = power and any(text.strip(f"0.∞{MINUS}") for text in texts)
    return texts, f" × {power_of_ten(power)}" if scaled else ""


def power_of_ten(power: int) -> str:
    return "10" + str(power).translate(SUPERSCRIPTS)


def rounded(value: float | None, place: int) -> str:
    if value is None or math.isnan(value):
        return "—"
    (text,), factor = together([value], place)
    return text + factor


def significant(value: float | None, digits: int = 3) -> str:
    return rounded(value, last_place(abs(value), digits) if value else 0)


def pattern(form: str, values: list[float], place: int) -> str:
    """`form` with the values in its {} slots, bracketed if a power of ten follows."""
    texts, factor = together(values, place)
    text = form.format(*texts)
    return f"({text}){factor}" if factor else text


def as_typed(value: float) -> str:
    """A number that the user gave, with all its digits."""
    return re.sub("^-", MINUS, f"{value:.12g}")


def percent(level: float) -> str:
    """With the digits to tell it from 0 and from 100%."""
    decimals = max(2, 1 - math.floor(math.log10(max(100 * min(level, 1 - level), 1e-12))))
    return f"{100 * level:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def chance(probability: float) -> str:
    """In whole per cent, but never rounded to certainty."""
    if 0 < probability < 0.005 or 0.995 < probability < 1:
        return "under 1%" if probability < 0.5 else "over 99%"
    return f"{probability:.0%}"


def read_number(text: str, percent_of: float | None = None) -> float:
    """With a decimal point or a decimal comma, whatever the locale."""
    plain = re.sub(_DASHES, "-", text.strip()).replace("∞", "inf")
    if percent_of is not None and plain.endswith("%"):
        return read_number(plain[:-1]) * percent_of / 100
    if re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}([eE].*)?", plain):
        whole, decimal = plain.replace(",", ""), plain.replace(",", ".")
        raise InputError(f"'{text}' could be thousands or decimals. Write {whole} or {decimal}.")
    if re.fullmatch(r"[+-]?[0-9]{1,3}([,.'\s][0-9]{3})+[,.][0-9]+", plain):
        raise InputError(f"write '{text}' with nothing between the thousands.")
    try:
        value = float(plain.replace(",", "."))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise InputError(f"'{text}' is not a number." if plain else "a number is needed.")
    return value


def read_constant(text: str, percent_of: float | None = None) -> float:
    """A number, or a formula that uses no name but pi. Not for data, where 2020-01-03 is a date."""
    try:
        return read_number(text, percent_of)
    except InputError:
        with suppress(InputError):
            node = as_meant(parse(text), ())
            known = names_of(node) <= {"pi"}
            if known and math.isfinite(value := float(evaluate(node, {"pi": math.pi}))):
                return value
        raise


def read_level(text: str) -> float:
    """`90%`, `90`, `0.9` or `2σ`."""
    number, unit = re.fullmatch(r"(?is)(.*?)(%|σ|sigmas?|s|)\s*", text).groups()  # type: ignore[union-attr]
    value = read_number(number)
    level = value / 100 if unit == "%" or value > 1 else value
    if unit not in ("", "%"):
        level = math.erf(value / math.sqrt(2))
    if not 0 < level < 1:
        raise InputError("the level must lie between 0 and 100%, as in 90% or 2σ.")
    return level
