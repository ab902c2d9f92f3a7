"""Names and formulas as people write them: in Unicode for labels, in LaTeX for typesetting."""

import re
import unicodedata
from functools import lru_cache

from bayesgui.model.formula.expression import Node, walk
from bayesgui.model.formula.parser import split_element

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|"
    "chi|psi|omega"
)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
NAME_FORMS = {"(.+)_squared": "{}²", "ln_(.+)": "ln {}", "inverse_(.+)": "1/{}"}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_MINUS = r"\text{−}"
# Side by side, 2 and 40² would read as one number, and 2 and ½ as two and a half.
_STARTS_WITH_A_NUMBER = re.compile(r"(\{|\\frac)*[0-9]")


@lru_cache(maxsize=8192)  # every frame asks for the same ones
def symbol_of(name: str) -> str:
    """`sigma2` and `sigma[2]` as σ₂, `mu_alpha` as μ_α, and `M_squared` as M²."""
    vector, label = split_element(name)
    if label:
        symbol = symbol_of(vector)
        numbered = re.fullmatch("[0-9]+", label) and symbol[-1].isalpha()
        return symbol + (label.translate(_SUBSCRIPTS) if numbered else f"[{label}]")
    for pattern, form in NAME_FORMS.items():
        if match := re.fullmatch(pattern, name):
            return form.format(symbol_of(match[1]))
    stem, digits = _split(name)
    return "_".join(map(_greek, stem.split("_"))) + digits.translate(_SUBSCRIPTS)


def latex_name(name: str) -> str:
    vector, label = split_element(name)
    if label:
        # The typesetter has no way to escape every sign.
        words = re.sub(r"[^\w .,+()-]|_", " ", label)
        return rf"{{{latex_name(vector)}}}_{{\text{{{words}}}}}"
    stem, digits = _split(name)
    stem, _, subscript = stem.partition("_") if name[0] != "_" else (stem, "", "")
    stem, subscript = (_upright(_greek(part)) for part in (stem, subscript))
    return f"{stem}_{{{subscript}{digits}}}" if subscript or digits else stem


@lru_cache(maxsize=64)
def latex(root: Node) -> str:
    done: dict[Node, tuple[str, int]] = {}

    def part(node: Node, least: int = _SUM) -> str:
        text, binding = done[node]
        return text if binding >= least else rf"\left({text}\right)"

    for node in walk([root]):
        first, last = (node.args[0], node.args[-1]) if node.args else (node, node)
        match node.op:
            case "name":
                done[node] = latex_name(node.name), _ATOM
            case "number":
                done[node] = _number(node.value)
            case "+" | "-":
                least = _PRODUCT if node.op == "-" or part(last).startswith(_MINUS) else _SUM
                done[node] = f"{part(first)} {node.op} {part(last, least)}", _SUM
            case "neg":
                done[node] = _MINUS + part(first, _PRODUCT), _SUM
            case "*":
                right = part(last, _PRODUCT)
                gap = r"\cdot " if _STARTS_WITH_A_NUMBER.match(right) else r"\,"
                left = part(first, _SUM if first.op == "neg" else _PRODUCT)
                done[node] = left + gap + right, _SUM if first.op == "neg" else _PRODUCT
            case "/" if first.op == "neg":
                done[node] = rf"{_MINUS}\,\frac{{{part(first.args[0])}}}{{{part(last)}}}", _SUM
            case "/":
                done[node] = rf"\frac{{{part(first)}}}{{{part(last)}}}", _PRODUCT
            case "^":
                done[node] = f"{{{part(first, _ATOM)}}}^{{{part(last)}}}", _POWER
            case "sqrt":
                done[node] = rf"\sqrt{{{part(first)}}}", _POWER
            case "abs":
                done[node] = rf"\left|{part(first)}\right|", _ATOM
            case function:
                inside = ", ".join(map(part, node.args))
                name = "ln" if function == "log" else function
                done[node] = rf"\mathrm{{{name.replace('_', ' ')}}}\left({inside}\right)", _ATOM
    return done[root][0]


def _number(value: float) -> tuple[str, int]:
    """With every digit that was typed."""
    short = f"{value:.12g}"
    digits, _, power = (short if float(short) == value else f"{value:.16g}").partition("e")
    return (rf"{digits}\times 10^{{{int(power)}}}", _PRODUCT) if power else (digits, _ATOM)


def _split(name: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.*?[^0-9_])_?([0-9]+)", name)
    return (match[1], match[2]) if match else (name, "")


def _greek(word: str) -> str:
    if not _GREEK.fullmatch(word[:1].lower() + word[1:]):
        return word
    case = "CAPITAL" if word[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {word.upper().replace('MBDA', 'MDA')}")


def _upright(word: str) -> str:
    escaped = word.replace("_", r"\_")
    return word if len(escaped) < 2 else rf"\mathrm{{{escaped}}}"
