"""A counting experiment, mean A s + b, as the numbers a physicist has and as a project."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from bayesgui.model.data.table import CENSORED, Table
from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Node, names_in, walk
from bayesgui.model.formula.program import evaluate
from bayesgui.model.laws.catalogue import law_of
from bayesgui.model.priors import parse_prior
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Model, Parameter, Report

Shape = Literal["gamma", "lognormal", "normal", "sideband"]
SHAPES: tuple[Shape, ...] = get_args(Shape)
FORMULA = "A * s + b"
LABELS = {"s": "signal", "A": "sensitivity", "b": "background"}
_ARITHMETIC = {"name", "number", "+", "-", "*", "/", "^"}
# Values of A, s and b with no relation between them, so two formulas of arithmetic that agree
# at all of these agree everywhere.
_PROBES = ((math.e, math.pi, 0.5772), (0.0314, -1.6180, 141.42), (69.315, 2302.6, 0.0271))


@dataclass(frozen=True)
class Nuisance:
    """`value ± sd`. For a log-normal, the median and the factor 1 + sd / value."""

    value: float
    sd: float = 0.0
    shape: Shape = "gamma"

    @classmethod
    def from_sideband(cls, count: float, ratio: float) -> "Nuisance":
        """`count` events where the background is `ratio` times larger, with a flat prior there."""
        if not (count >= 0 and float(count).is_integer() and 0 < ratio < math.inf):
            raise InputError("a sideband needs a whole count and a positive ratio.", "parameters.b")
        return cls((count + 1) / ratio, math.sqrt(count + 1) / ratio, "sideband")

    @property
    def sideband(self) -> tuple[int, float]:
        """The count and the ratio that come nearest to this."""
        shape = max(round((self.value / self.sd) ** 2), 1) if self.sd else 11
        return shape - 1, float(f"{shape / (self.value or 1):.12g}")

    def parameter(self, name: str) -> Parameter:
        key, label = f"parameters.{name}", LABELS[name]
        if not (0 <= self.value < math.inf and 0 <= self.sd < math.inf):
            raise InputError(f"the {label} must be finite, and not negative.", key)
        if not self.value and (name == "A" or (self.sd and self.shape != "normal")):
            cure = (
                ""
                if name == "A"
                else f" for a {self.shape} prior. Drop its uncertainty, or make that normal"
            )
            raise InputError(f"the {label} must be above zero{cure}.", key)
        if not self.sd:
            return Parameter(self.value, min=0, label=label)
        value, sd = f"{self.value:.12g}", f"{self.sd:.12g}"
        factor = 1 + self.sd / (self.value or 1)
        prior = {
            "gamma": f"gamma(mean={value}, sd={sd})",
            "normal": f"normal({value}, {sd})",
            "lognormal": f"lognormal(median={value}, factor={factor:.15g})",
            "sideband": f"gamma(shape={self.sideband[0] + 1}, rate={self.sideband[1]:.12g})",
        }[self.shape]
        return Parameter(min=0, prior=prior, label=label)


@dataclass(frozen=True)
class Counting:
    events: float
    background: Nuisance = Nuisance(0.0)
    sensitivity: Nuisance = Nuisance(1.0)

    def project(self, level: float = 0.9) -> Project:
        blank = Project(
            title="A counting experiment",
            model=Model(FORMULA, "poisson"),
            parameters={"s": Parameter(min=0, label=LABELS["s"])},
            report=Report(level, "upper"),
        )
        return self.put_into(blank).with_view(page="limits")

    def put_into(self, project: Project) -> Project:
        """Only what differs is written, so units, priors and the spelling stay."""
        old, parameters = counting_of(project), dict(project.parameters)
        for name, field in (("A", "sensitivity"), ("b", "background")):
            if not old or getattr(old, field) != getattr(self, field) or name not in parameters:
                unit = parameters[name].unit if name in parameters else ""
                parameters[name] = getattr(self, field).parameter(name).replace(unit=unit)
        complete = old and equations(project).inputs == LABELS.keys()
        return project.replace(
            model=project.model if complete else project.model.replace(expected=FORMULA),
            data=Data(values=Table({"y": [self.events]})),
            parameters=parameters,
        )


def counting_of(project: Project) -> Counting | None:
    """The experiment, if the project is one."""
    model, values = project.model, project.data.values
    if values.rows != 1 or "y" not in values or CENSORED in values or model.integrate:
        return None
    if project.has_vectors:
        return None
    if not isinstance(model.expected, str) or "s" not in project.free or project.data.simulation:
        return None
    try:
        if not law_of(model.noise).takes_events:
            return None
        if set(project.free) - LABELS.keys() or LABELS.keys() & {*model.where, *project.derived}:
            return None
        if not _means_counting(equations(project).mean):
            return None
        b, a = (_nuisance(project, n, default) for n, default in (("b", 0.0), ("A", 1.0)))
    except InputError:
        return None
    return Counting(float(values["y"][0]), b, a) if a and b and a.value > 0 <= b.value else None


@lru_cache(maxsize=64)
def _means_counting(mean: Node) -> bool:
    """Whether it is A s + b however it is written, with A = 1 or b = 0 if they are left out."""
    names = set(names_in(mean))
    if not names <= LABELS.keys() or any(node.op not in _ARITHMETIC for node in walk([mean])):
        return False
    return all(
        math.isclose(
            float(evaluate(mean, {"A": a, "s": s, "b": b})),
            (a if "A" in names else 1) * s + (b if "b" in names else 0),
            rel_tol=1e-12,
        )
        for a, s, b in _PROBES
    )


def _nuisance(project: Project, name: str, default: float) -> Nuisance | None:
    parameter = project.parameters.get(name)
    if name not in equations(project).inputs:
        return None if name in project.free else Nuisance(default)
    if parameter is None or parameter.value is not None:
        return Nuisance(parameter.value or 0.0) if parameter else None
    prior = parse_prior(parameter.prior, name)
    given = prior.argument_values(project.fixed)
    if given.keys() != prior.arguments.keys():
        return None
    if max(parameter.min, prior.support[0]) != 0 or parameter.max < math.inf:
        return None
    if "rate" in given:
        shape, rate = given["shape"], given["rate"]
        return Nuisance(
            shape / rate,
            math.sqrt(shape) / rate,
            "sideband" if shape.is_integer() and name == "b" else "gamma",
        )
    if prior.kind == "lognormal":
        return Nuisance(
            given["median"], float(f"{given['median'] * (given['factor'] - 1):.12g}"), "lognormal"
        )
    if prior.kind in ("gamma", "normal"):
        return Nuisance(given["mean"], given["sd"], "gamma" if prior.kind == "gamma" else "normal")
    return None
