"""Any text or name as ASCII that plain pdflatex compiles, with no packages."""

import re
import unicodedata
from itertools import groupby

from bayesgui.model.formula.parser import split_element
from bayesgui.model.formula.symbols import NAME_FORMS, latex_name

_TEXT = {c: "\\" + c for c in "#$%&_{}"} | {c: f"${c}$" for c in "<>|"} | {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}", "[": "{[}", "*": "{*}", "`": "{`}", "—": "---", "–": "--",
    "‘": "{`}", "’": "'", "“": "{``}", "”": "''", "⁄": "/", "‰": r"\textperthousand{}",
    "€": r"\texteuro{}", "£": r"\pounds{}", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}",
    "œ": r"\oe{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
}  # fmt: skip
_MATH = {
    "−": "-", "×": r"\times", "·": r"\cdot", "⋅": r"\cdot", "÷": r"\div", "±": r"\pm",
    "∓": r"\mp", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∼": r"\sim",
    "≪": r"\ll", "≫": r"\gg", "∝": r"\propto", "∞": r"\infty", "√": r"\surd", "∂": r"\partial",
    "∆": r"\Delta", "∑": r"\Sigma", "°": r"{}^\circ", "′": "'", "→": r"\to", "ℏ": r"\hbar",
    "ħ": r"\hbar", "ℓ": r"\ell", "☉": r"\odot", "⊙": r"\odot", "⊕": r"\oplus", "⊥": r"\perp",
    "⟨": r"\langle", "⟩": r"\rangle", "ς": r"\varsigma",
    # TeX has no commands for the Greek letters that look Latin.
    **{g: rf"\mathrm{{{c}}}" for g, c in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)},
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def tex_text(text: str) -> str:
    """A character that TeX's own fonts lack is written as its code point."""
    written = []
    for script, run in groupby(unicodedata.normalize("NFC", " ".join(text.split())), _script):
        if script:
            plain = unicodedata.normalize("NFKC", "".join(run))
            written.append(f"${script}{{{_in_math(plain)}}}$")
        else:
            written += map(_character, run)
    return "".join(written)


def tex_name(name: str) -> str:
    vector, label = split_element(name)
    if label:
        return rf"{tex_name(vector)}$_{{\mbox{{\scriptsize {tex_text(label)}}}}}$"
    for pattern, form in NAME_FORMS.items():
        if match := re.fullmatch(pattern, name):
            return tex_text(form).replace(r"\{\}", tex_name(match[1]))
    return f"${_in_math(latex_name(name))}$"


def tex_comment(text: str) -> str:
    """TeX skips a comment unread, so it can stay in Unicode."""
    return "".join(character for character in text if character.isprintable())


def _script(character: str) -> str:
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")


def _in_math(text: str) -> str:
    def converted(match: re.Match[str]) -> str:
        symbol = _symbol(match[0])
        return symbol + " " * (len(symbol) > 1) if symbol else rf"\mbox{{{tex_text(match[0])}}}"

    return re.sub(r"[^ -~]", converted, text)


def _symbol(character: str) -> str:
    """Its command in mathematics, if it has one."""
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if character in _MATH or not (greek and "Α" <= character <= "ω"):
        return _MATH.get(character, "")
    word = greek[2].lower().replace("lamda", "lambda")
    return "\\" + (word if greek[1] == "SMALL" else word.title())


def _character(character: str) -> str:
    if character in _TEXT or " " <= character <= "~":
        return _TEXT.get(character, character)
    if symbol := _symbol(character):
        return f"${symbol}$"
    if (plainer := unicodedata.normalize("NFKC", character)) != character:
        return tex_text(plainer)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not marks:
        return rf"\texttt{{U+{ord(character):04X}}}" if character.isprintable() else ""
    written = _character(letter)
    for mark in (mark for mark in marks if mark in _ACCENTS and written.isalpha()):
        written = rf"\{_ACCENTS[mark]}{{{written}}}"
    return written
