"""What the posterior says about the data: draws of the parameters, and the curves they give."""

from dataclasses import dataclass

import numpy as np

from bayesgui.inference.particles.mixture import systematic
from bayesgui.inference.result import Result
from bayesgui.model.errors import InputError
from bayesgui.model.expression import Array, Node, names_in
from bayesgui.model.problem import formulate
from bayesgui.model.program import Program
from bayesgui.model.project import Project

CURVE_POINTS = 120


def draws(result: Result, count: int) -> Array:
    """(count, d), evenly stratified over the posterior and the same on every call."""
    assert result.space is not None
    generator = np.random.default_rng(0)
    if sample := result.sample:
        return np.array(
            result.space.values(sample.u[systematic(sample.weights, count, generator)])
        ).T
    mesh = result.meshes[0]
    chosen = np.searchsorted(
        mesh.mass.cumsum(), (np.arange(count) + generator.random(count)) / count
    )
    place = np.unravel_index(np.minimum(chosen, mesh.mass.size - 1), mesh.mass.shape)
    columns = []
    for k, coordinate in enumerate(result.space.coordinates):
        u, length = (
            np.broadcast_to(a, mesh.mass.shape)[place] for a in (mesh.u[k], mesh.length[k])
        )
        # Spreading the draws over their cells would widen a ridge that the mesh follows.
        spread = length * (generator.random(count) - 0.5) if len(result.meshes) == 1 else 0
        columns.append(coordinate.place(u + spread)[0])
    return np.array(columns).T


@dataclass(frozen=True)
class Curves:
    """The model as a function of x: between the data where it can be, else only at them."""

    x: Array
    smooth: bool
    _result: Result
    _constants: dict[str, Array | float]
    _factor: Array | float

    @np.errstate(all="ignore")
    def at(self, points: Array, part: Node | None = None) -> Array:
        """points: (P, d). Returns (P, x.size)."""
        problem = self._result.posterior.problem
        node = part or problem.formulas.mean
        values = Program([node], problem.names, self._constants)(*points.T[..., None])[0]
        return np.broadcast_to(values * self._factor, (len(points), self.x.size))

    def band(self, level: float) -> Array:
        """The central interval of the expected value at each x: (2, x.size)."""
        count = 256 if self.x.size <= 4 * CURVE_POINTS else 60
        values = np.sort(self.at(draws(self._result, count)).T, axis=1)
        rank = min(round(count * (1 - level) / 2), count // 2)
        return values[:, [rank, -1 - rank]].T


def curves(result: Result) -> Curves:
    problem, columns = result.posterior.problem, result.data.columns
    mean, x = problem.formulas.mean, columns["x"]
    used = columns.keys() & set(names_in(mean))
    factor: Array | float = 1.0
    if problem.project.model.integrate:
        factor = columns["high"] - columns["low"]
    if used - {"x"} or mean.op == "stack" or x.min() == x.max():
        return Curves(x, False, result, problem.constants, factor)
    order = np.argsort(x)
    half_step = (x.max() - x.min()) / (x.size - 1) / 2 * (x.min() != 0)
    fine = np.linspace(x.min() - half_step, x.max() + half_step, CURVE_POINTS)
    if x.size > CURVE_POINTS:
        # Add the data's own x wherever the model has detail that those points would miss.
        fitted = Curves(x[order], True, result, problem.constants | {"x": x[order]}, 1.0)
        exact = fitted.at(result.peak.point[None])[0]
        missed = np.abs(exact - np.interp(fitted.x, fine, np.interp(fine, fitted.x, exact)))
        extra = fitted.x[missed > 0.004 * np.ptp(exact)]
        fine = np.union1d(fine, extra[:: extra.size // (3 * CURVE_POINTS) + 1])
    if isinstance(factor, np.ndarray):
        factor = np.interp(fine, x[order], factor[order])
    return Curves(fine, True, result, problem.constants | {"x": fine}, factor)


@np.errstate(all="ignore")
def fitted(result: Result) -> tuple[Array, Array]:
    """Each datum's expected value and noise width, at the maximum."""
    problem = result.posterior.problem
    program = result.posterior.program([problem.mean, problem.formulas.width])
    mean, width = (
        np.broadcast_to(a, result.data.y.shape) for a in program(*result.peak.point[:, None])
    )
    return mean, width


@dataclass(frozen=True)
class Prediction:
    """Values that the first datum could take, and their probability or density."""

    values: Array
    density: Array
    observed: float | None
    moments: tuple[float, float] | None  # the mean and the variance, for counts


@np.errstate(all="ignore")
def predicted_datum(subject: Result | Project) -> Prediction:
    """Averaged over a result's posterior, or for a project whose parameters are all fixed."""
    if isinstance(subject, Result):
        problem, points = subject.posterior.problem, draws(subject, 300)
    else:
        problem, points = formulate(subject), np.empty((1, 0))
    noise, y = problem.formulas.noise, problem.data.y
    constants = problem.constants if y.size else problem.constants | {"x": 0.0, "error": 1.0}
    program = Program([problem.mean, problem.formulas.width], problem.names, constants)
    mean, width = (
        np.broadcast_to(a, (len(points), y.size or 1))[:, :1] for a in program(*points.T[..., None])
    )
    possible = (np.isfinite(mean) & (width > 0) & (noise.has_width | (mean >= 0)))[:, 0]
    if not possible.any():
        raise InputError("these values give no possible datum.", "model.expected")
    mean, width = mean[possible], width[possible]
    low, high = np.quantile(mean, (0.01, 0.99))
    spread = 3.4 * (np.median(width) if noise.has_width else np.sqrt(high + 1))
    values, moments = np.linspace(low - spread, high + spread, 80), None
    if not noise.has_width:
        values = np.unique(np.maximum(values.round(), 0))
        moments = float(mean.mean()), float(mean.mean() + mean.var())
    observed = float(y[0]) if y.size else None
    return Prediction(values, noise.density(values, mean, width).mean(axis=0), observed, moments)
