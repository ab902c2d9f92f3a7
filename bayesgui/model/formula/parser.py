"""The formula language: text to an expression graph. Nothing is ever run as Python."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.formula.expression import FUNCTIONS, Node, call, number, symbol

MAX_LENGTH = 100_000
MAX_NESTING = 60
NAME = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# Those that follow a name with no sign are part of it, since a column can be called x².
_RAISED = re.compile(f"⁻?[{RAISED_DIGITS}]+(?!\\w)")
_LABEL = re.compile(r"""\[\s*+(?:"[^"]++"\s*+|'[^']++'\s*+|[^\[\]]++)\]""")
_ELEMENT = re.compile(NAME.pattern + _LABEL.pattern)
_TOKEN = re.compile(
    rf"{_NUMBER.pattern}|{_RAISED.pattern}|{NAME.pattern}(?:{_LABEL.pattern})?|\*\*|\S"
)
_SPELLINGS = {"**": "^", "÷": "/"} | dict.fromkeys("−–‐‑", "-") | dict.fromkeys("×·⋅∗", "*")


class Argument(NamedTuple):
    key: str  # empty if it has none
    node: Node
    text: str


@lru_cache(maxsize=512)
def parse(text: str) -> Node:
    parser = _Parser(text)
    node = parser.sum()
    parser.finish()
    return node


@lru_cache(maxsize=512)
def parse_call(text: str) -> tuple[str, list[Argument]]:
    """Read `name` or `name(a, key=b)`."""
    parser = _Parser(text)
    name = parser.take()
    arguments = parser.arguments() if parser.accept("(") else []
    parser.finish()
    return name, arguments


def element_name(vector: str, label: str) -> str:
    return f"{vector}[{label}]"


def split_element(name: str) -> tuple[str, str]:
    """The vector and the label. For any other name, itself and an empty label."""
    vector, _, label = name.partition("[")
    return (vector, label[:-1]) if label.endswith("]") else (name, "")


def written_name(name: str) -> str:
    """As the project has it: theta for theta[1]."""
    return split_element(name)[0]


def elements_in(text: str) -> set[str]:
    return set(map(_element, _ELEMENT.findall(text)))


def with_elements_renamed(text: str, names: Mapping[str, str]) -> str:
    """`names` has the new label of each element that is to change."""

    def renamed(found: re.Match[str]) -> str:
        if (label := names.get(_element(found[0]))) is None:
            return found[0]
        return element_name(written_name(found[0]), f'"{label}"' if {*"[]"} & {*label} else label)

    return _ELEMENT.sub(renamed, text)


def _element(token: str) -> str:
    """Its name, with no quotes or spaces around the label."""
    vector, label = split_element(token)
    label = label.strip() or label
    quoted = len(label) > 2 and label[0] == label[-1] and label[0] in "\"'"
    return element_name(vector, label[1:-1] if quoted else label)


def lowered(raised: str) -> float:
    """⁻² as −2."""
    return float(raised.translate(str.maketrans("⁻" + RAISED_DIGITS, "-0123456789")))


class _Parser:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"a formula can have at most {MAX_LENGTH} characters.")
        self._tokens = [_SPELLINGS.get(token, token) for token in reversed(_TOKEN.findall(text))]
        self._depth = 0
        if not self._tokens:
            raise InputError("the formula is empty.")

    def accept(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else ""

    def take(self) -> str:
        if not self._tokens:
            raise InputError("the formula ends where a number, a name or '(' should follow.")
        return self._tokens.pop()

    def finish(self) -> None:
        if self.accept(")"):
            raise InputError("there is a closing bracket ')' with no '(' before it.")
        if self._tokens:
            raise _unexpected(self.take())

    def sum(self) -> Node:
        return self._chain(lambda: self._chain(self._signed, "*", "/"), "+", "-")

    def arguments(self) -> list[Argument]:
        found: list[Argument] = []
        while not found or self.accept(","):
            key = self.take() if self._tokens[-2:-1] == ["="] else ""
            self.accept("=" if key else "")
            before, node = self._tokens.copy(), self.sum()
            found.append(Argument(key, node, "".join(before[len(self._tokens) :][::-1])))
        self._close()
        return found

    def _chain(self, operand: Callable[[], Node], *operators: str) -> Node:
        node = operand()
        while operator := self.accept(*operators):
            node = call(operator, node, operand())
        return node

    def _signed(self) -> Node:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise InputError(f"a formula can be nested at most {MAX_NESTING} deep.")
        if sign := self.accept("+", "-"):
            node = call("neg", self._signed()) if sign == "-" else self._signed()
        else:
            node = self._atom()
            if self.accept("^"):
                node = call("^", node, self._signed())
            elif self._tokens and _RAISED.fullmatch(self._tokens[-1]):
                node = call("^", node, number(lowered(self.take())))
        self._depth -= 1
        return node

    def _atom(self) -> Node:
        token = self.take()
        if token == "(":
            node = self.sum()
            self._close()
            return node
        if _NUMBER.fullmatch(token):
            if math.isinf(float(token)):
                raise InputError(f"the number {token} is too large.")
            return number(float(token))
        if _ELEMENT.fullmatch(token):
            return symbol(_element(token))
        if not NAME.fullmatch(token):
            raise InputError(f"found '{token}' where a number, a name or '(' should be.")
        return self._function(token) if self.accept("(") else symbol(token)

    def _function(self, name: str) -> Node:
        if name not in FUNCTIONS:
            hint = suggestion(name, FUNCTIONS) or f" The functions are {', '.join(FUNCTIONS)}."
            raise InputError(f"'{name}' is not a function.{hint}")
        keys, arguments, _ = zip(*self.arguments(), strict=True)
        if any(keys):
            raise InputError(f"{name} takes no named arguments.")
        if name in ("min", "max") and len(arguments) > 2:
            return reduce(lambda a, b: call(name, a, b), list[Node](arguments))
        if len(arguments) != (arity := FUNCTIONS[name].arity):
            raise InputError(f"{name} takes {arity} argument(s), not {len(arguments)}.")
        return call(name, *arguments)

    def _close(self) -> None:
        if not self._tokens:
            raise InputError("a bracket '(' is never closed.")
        if not self.accept(")"):
            raise _unexpected(self.take())


def _unexpected(token: str) -> InputError:
    if token == ",":
        return InputError("unexpected ','. Write decimals in a formula with a point.")
    if token == "(" or token[0].isalnum():
        return InputError(f"an operator is missing before '{token}'. Write products with *.")
    return InputError(f"unexpected '{token}'.")
