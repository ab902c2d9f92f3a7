"""Priors, each as the log of its density. A named family's is normalised over its support."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.formula.expression import (
    ZERO,
    Array,
    Node,
    call,
    derivative,
    log,
    names_in,
    names_of,
    number,
    resolved,
    substitute,
    symbol,
)
from bayesgui.model.formula.parser import parse, parse_call
from bayesgui.model.formula.program import Constants, evaluate
from bayesgui.model.laws.gaussian import LOG_ROOT_TWO_PI
from bayesgui.model.masses import log_mass


@dataclass(frozen=True)
class Family:
    """A named distribution. Its formulas use `t` for the parameter, and its own arguments."""

    name: str
    arguments: tuple[str, ...]
    log_density: str
    typical: str
    # For its mass between two bounds: a distribution of `masses`, `t` in its units, its shapes.
    standard: tuple[str, ...]
    support: tuple[float, float] = (-math.inf, math.inf)
    exceeds: Mapping[str, float] = field(default_factory=dict)
    named_only: bool = False
    # The broad arguments that the window first offers. See `broad_arguments`.
    offer: str = ""

    def usage(self) -> str:
        return f"{self.name}({', '.join(a + '=…' * self.named_only for a in self.arguments)})"


POSITIVE = (0.0, math.inf)
# About its mean, so that a large shape loses no digits.
_GAMMA = (
    "({shape} - 1) * log(t / {mean}) - {shape} * (t / {mean} - 1)"
    " + ({shape} * (log({shape}) - 1) - lgamma({shape}) - log({mean}))"
)
FAMILIES = [
    Family(
        "normal",
        ("mean", "sd"),
        f"-((t - mean) / sd)^2 / 2 - (log(sd) + {LOG_ROOT_TWO_PI})",
        "mean",
        ("normal", "(t - mean) / sd"),
        exceeds={"sd": 0},
        offer="{centre}, {spread}",
    ),
    Family(
        "lognormal",
        ("median", "factor"),
        f"-(log(t / median) / log(factor))^2 / 2 - log(t) - (log(log(factor)) + {LOG_ROOT_TWO_PI})",
        "median",
        ("normal", "log(t / median) / log(factor)"),
        POSITIVE,
        {"median": 0, "factor": 1},
        named_only=True,
        offer="median=1, factor={factor}",
    ),
    Family(
        "gamma",
        ("mean", "sd"),
        _GAMMA.format(shape="((mean / sd)^2)", mean="mean"),
        "mean",
        ("gamma", "t * mean / sd^2", "(mean / sd)^2"),
        POSITIVE,
        {"mean": 0, "sd": 0},
        named_only=True,
        offer="mean={size}, sd={size}",
    ),
    Family(
        "gamma",
        ("shape", "rate"),
        _GAMMA.format(shape="shape", mean="(shape / rate)"),
        "shape / rate",
        ("gamma", "t * rate", "shape"),
        POSITIVE,
        {"shape": 0, "rate": 0},
        named_only=True,
    ),
    Family(
        "beta",
        ("a", "b"),
        "(a - 1) * log(t) + (b - 1) * log(1 - t) + (lgamma(a + b) - lgamma(a) - lgamma(b))",
        "a / (a + b)",
        ("beta", "t", "a", "b"),
        (0.0, 1.0),
        {"a": 0, "b": 0},
        offer="1, 1",
    ),
    Family(
        "exponential",
        ("mean",),
        "-t / mean - log(mean)",
        "mean",
        ("exponential", "t / mean"),
        POSITIVE,
        {"mean": 0},
        offer="{size}",
    ),
    Family(
        "cauchy",
        ("centre", "width"),
        f"-log1p(((t - centre) / width)^2) - log({math.pi} * width)",
        "centre",
        ("cauchy", "(t - centre) / width"),
        exceeds={"width": 0},
        offer="{centre}, {spread}",
    ),
    Family(
        "student",
        ("dof", "centre", "width"),
        "-(dof + 1) / 2 * log1p(((t - centre) / width)^2 / dof)"
        f" + (lgamma((dof + 1) / 2) - lgamma(dof / 2) - log({math.pi} * dof) / 2 - log(width))",
        "centre",
        ("student", "(t - centre) / width", "dof"),
        exceeds={"dof": 0, "width": 0},
        offer="3, {centre}, {spread}",
    ),
]
KINDS = ["flat", "flat_in", "density", "jeffreys", *dict.fromkeys(f.name for f in FAMILIES)]


@dataclass(frozen=True)
class Prior:
    kind: str
    # Jeffreys' prior depends on the whole model, which supplies it in place of this zero.
    formula: Node = ZERO
    family: Family | None = None
    given: Mapping[str, Node] = field(default_factory=dict)
    # The arguments as they were written, by key.
    texts: Mapping[str, str] = field(default_factory=dict)
    # What names in `formula` and `given` stand for. Most elements' priors are never written out.
    meanings: Mapping[str, Node] = field(default_factory=dict)

    @cached_property
    def log_density(self) -> Node:
        return resolved(self.formula, self.meanings)

    @cached_property
    def arguments(self) -> dict[str, Node]:
        return {key: resolved(node, self.meanings) for key, node in self.given.items()}

    @cached_property
    def names(self) -> frozenset[str]:
        return names_of(self.log_density)

    def with_names(self, meanings: Mapping[str, Node]) -> "Prior":
        if not meanings:
            return self
        return Prior(self.kind, self.log_density, self.family, self.arguments, self.texts, meanings)

    @property
    def support(self) -> tuple[float, float]:
        return self.family.support if self.family else (-math.inf, math.inf)

    @property
    def identity(self) -> tuple[str, Node]:
        """Equal for two spellings of one prior."""
        return self.kind, self.log_density

    def argument_values(self, fixed: Mapping[str, float]) -> dict[str, float]:
        """Of those that use nothing but `fixed`."""
        return {
            key: float(each) for key, each in self.checked_arguments(fixed, fixed.keys()).items()
        }

    def checked_arguments(self, values: Constants, known: Set[str]) -> dict[str, Array]:
        """Those that use only `known` names."""
        found = {
            key: evaluate(node, values)
            for key, node in self.arguments.items()
            if names_of(node) <= known
        }
        for key, each in found.items():
            floor = self.family.exceeds.get(key, -math.inf) if self.family else -math.inf
            for value in each[~((floor < each) & (each < math.inf))]:
                needs = f"above {floor:g}" if math.isfinite(floor) else "a finite number"
                raise InputError(f"{key} of {self.kind} must be {needs}, not {value:g}.")
        return found

    def typical(self, values: Constants) -> Array:
        assert self.family is not None
        return evaluate(substitute(parse(self.family.typical), self.arguments), values)

    def log_mass(self, low: float, high: float | Node) -> Node:
        """Of a named family, between bounds that lie within its support."""
        assert self.family is not None
        if (low, high) == self.support:
            return ZERO
        distribution, place, *shapes = self.family.standard

        def standard(end: float | Node) -> Node:
            if end in self.support:  # which no argument moves
                assert not isinstance(end, Node)
                return number(-math.inf if end == 0 and distribution == "normal" else end)
            given = {"t": end if isinstance(end, Node) else number(end)}
            return substitute(parse(place), self.arguments | given)

        values = (substitute(parse(shape), self.arguments) for shape in shapes)
        return log_mass(distribution, standard(low), standard(high), *values)

    def normalised(self, low: float, high: float) -> Node:
        """The log density between those bounds, undefined wherever an argument is impossible."""
        density = self.log_density - self.log_mass(low, high)
        for key in _UNGUARDED.get(self.kind, set()) & self.arguments.keys():
            if self.arguments[key].args:  # a bare parameter has its bounds to keep it possible
                density += call("*", ZERO, log(self.arguments[key]))
        return density


# The arguments whose formulas would give a number even if they were negative.
_UNGUARDED = {"gamma": {"sd"}, "beta": {"a", "b"}}
# Of a variable whose prior is part of the problem's joint prior.
HIERARCHICAL = Prior("hierarchical")


def broad_arguments(low: float, high: float, magnitude: float) -> dict[str, float]:
    """For a new prior on a parameter with these bounds, so that it says next to nothing.

    A prior taken from the result would count the data twice. `magnitude`, the rough size of the
    parameter, serves only to lift the conventional 100 by factors of 1000 until it is out of reach.
    """

    def beyond(value: float) -> float:
        return 100 * 1000.0 ** max(math.ceil(math.log10(min(max(value, 1), 1e290) / 3) / 3), 0)

    ends = [abs(end) for end in (low, high) if math.isfinite(end)]
    size = beyond(max([magnitude, *ends]))
    bounded = math.isfinite(10 * (high - low))
    return {
        "centre": low / 2 + high / 2 if bounded else 0,
        "spread": float(f"{10 * (high - low):.1g}") if bounded else size,
        "size": size,
        "factor": beyond(max(magnitude, 1 / magnitude) if magnitude else 1),
    }


@lru_cache(maxsize=4096)
def parse_prior(text: str, name: str) -> Prior:
    """The prior that `text` puts on the parameter `name`."""
    kind, arguments = parse_call(text)
    if kind not in KINDS:
        hint = suggestion(kind, KINDS) or f" The priors are {', '.join(KINDS)}."
        raise InputError(f"'{kind}' is not a prior.{hint}")
    if kind in ("flat", "jeffreys"):
        if arguments:
            raise InputError(f"{kind} takes no arguments. Give bounds as min and max.")
        return Prior(kind)
    if kind in ("flat_in", "density"):
        if len(arguments) != 1 or arguments[0].key:
            raise InputError(f"{kind} takes one formula, as in {kind}(sqrt({name})).")
        formula, texts = arguments[0].node, {"": arguments[0].text}
        if kind == "density":
            return Prior(kind, log(formula), texts=texts)
        if (slope := derivative(formula, name)) is ZERO:
            raise InputError(f"the formula in flat_in must vary with {name}.")
        # The last term is zero, but keeps the prior undefined wherever the formula is.
        density = log(call("abs", slope)) + log(call("step", call("abs", formula)))
        return Prior(kind, density, texts=texts)
    families = [family for family in FAMILIES if family.name == kind]
    for family in families:
        keys = [
            argument.key or ("" if family.named_only else default)
            for argument, default in zip(arguments, family.arguments, strict=False)
        ]
        if len(arguments) == len(family.arguments) and set(keys) == set(family.arguments):
            given = {key: argument.node for key, argument in zip(keys, arguments, strict=True)}
            if name in names_in(*given.values()):
                raise InputError(f"the arguments of {kind} cannot use {name} itself.")
            density = substitute(parse(family.log_density), given | {"t": symbol(name)})
            texts = {key: argument.text for key, argument in zip(keys, arguments, strict=True)}
            return Prior(kind, density, family, given, texts)
    raise InputError(f"write it as {' or '.join(family.usage() for family in families)}.")
