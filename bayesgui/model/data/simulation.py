"""Data drawn from the model.

One uniform number a datum goes through the law's quantile, so data follow a slider smoothly.
"""

import math
from collections.abc import Mapping

import numpy as np

from bayesgui.model.data.bin_integral import binned
from bayesgui.model.data.positions import with_positions
from bayesgui.model.data.table import CENSORED, MAX_POINTS, Columns, Table
from bayesgui.model.data.truths import TrueElements
from bayesgui.model.equations import Equations, equations, unknown_name
from bayesgui.model.errors import InputError, in_dataset
from bayesgui.model.formula.expression import Array, special
from bayesgui.model.formula.limits import with_limits
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.program import evaluate
from bayesgui.model.laws.counts import MAX_COUNT
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Simulation
from bayesgui.model.vectors import Rows

# Columns of thresholds. A draw beyond its row's is recorded as that limit.
THRESHOLDS = {"censored_below": -1, "censored_above": 1}
_BIN_ORDER = 64


def drawn(project: Project) -> Project:
    """The project with its simulated data written out."""

    def written(name: str, data: Data) -> Data:
        if data.simulation is None or "y" in data.values:
            return data
        with in_dataset(name):
            truth, columns = project.known_values | data.simulation.truth, {}
            _check_simulation(project, data.simulation)
            if elements := true_elements(project):
                columns = elements.columns(name, data.simulation.truth)
                truth = {n: v for n, v in (elements.values | truth).items() if n not in columns}
            return data.replace(
                values=_simulate(project.part(name), data.simulation, truth, columns)
            )

    return project.with_each_data(written)


# A project's data sets are drawn one after another.
_latest: list[tuple[Project, TrueElements]] = []


def true_elements(project: Project) -> TrueElements | None:
    """None unless it has both vectors and simulated data."""
    simulations = {n: data.simulation for n, data in project.all_data.items() if data.simulation}
    if not (simulations and project.has_vectors):
        return None
    for known, elements in _latest[:]:
        if known is project:
            return elements
    rows = {}
    for name, simulation in simulations.items():
        _check_simulation(part := project.part(name), simulation)
        rows[name] = Rows(part.with_data(values=_places(part, simulation)))
    seed = next(iter(simulations.values())).seed
    _latest[:] = [(project, found := TrueElements(project, rows, seed))]
    return found


def frozen(project: Project) -> Project:
    """With any simulated data kept as they are, while the model moves over them."""
    return drawn(project).with_each_data(lambda _, data: data.replace(simulation=None))


def _places(project: Project, simulation: Simulation) -> Table:
    """The rows that the data have, if any, and else an even grid."""
    values, expected = project.data.values, project.model.expected
    listed = 0 if isinstance(expected, str) else len(expected)
    rows = values if listed in (0, values.rows) else Table()
    if "x" in rows:
        return rows
    count = rows.rows if rows.cells else listed or simulation.points
    return Table({"x": np.linspace(*simulation.range, count)} | rows.cells)


def _simulate(
    project: Project, simulation: Simulation, truth: dict[str, float], elements: Columns
) -> Table:
    """`elements` has each row's true value of each vector."""
    unmerged = project if project.data.rebin == 1 else project.with_data(rebin=1)
    formulas, data, places = equations(unmerged), project.data, _places(project, simulation)
    rows = dict(places) | elements
    errors = {"error": data.covariance.errors} if data.covariance else {}
    _check_known(project, formulas, {**truth, **rows, **errors})
    x, mean, constants = rows["x"], formulas.mean, rows | errors
    if project.model.integrate:
        constants = with_positions(constants | {"y": x}, needs_edges=True)
        mean, fine = binned(mean, constants, _BIN_ORDER)
        constants |= fine
    if data.covariance:
        data.covariance.cut(np.ones(x.size, dtype=bool))
    given = {
        key: np.broadcast_to(evaluate(with_limits(node, rows, truth), constants | truth), x.shape)
        for key, node in ({"mean": mean} | formulas.arguments).items()
    }
    _check_possible(formulas, given, x)
    uniform = np.random.default_rng(simulation.seed).random(x.size)
    if data.covariance:
        y = given["mean"] + data.covariance.factor @ special("ndtri")(uniform)
    else:
        with np.errstate(all="ignore"):
            y = formulas.law.quantile(uniform, given)
    return places | _as_recorded(y, rows)


def _as_recorded(y: Array, rows: Columns) -> Columns:
    if not rows.keys() & THRESHOLDS.keys():
        return {"y": y}
    sides = np.zeros(y.size)
    for name, side in THRESHOLDS.items():
        threshold = rows.get(name, np.nan)
        beyond = side * (y - threshold) > 0
        y, sides = np.where(beyond, threshold, y), np.where(beyond, side, sides)
    return {"y": y, CENSORED: sides}


def _check_possible(formulas: Equations, given: Columns, x: Array) -> None:
    possible = formulas.law.allows(given)
    if formulas.law.discrete:
        possible &= given["mean"] < MAX_COUNT / 2
    if not possible.all():
        place = f"at x = {x[np.argmin(possible)]:g}"
        raise InputError(f"the true values give no possible datum {place}.", "data.simulation")


def _check_simulation(project: Project, simulation: Simulation) -> None:
    key = "data.simulation"
    if not 1 <= simulation.points <= MAX_POINTS:
        raise InputError(f"must be from 1 to {MAX_POINTS:,}.", f"{key}.points")
    if simulation.seed < 0:
        raise InputError("cannot be negative.", f"{key}.seed")
    if not -math.inf < simulation.range[0] < simulation.range[1] < math.inf:
        raise InputError("must run from low to high.", f"{key}.range")
    for name in sorted(simulation.truth.keys() - project.parameters.keys()):
        if not (written_name(name) in project.parameters and project.parameter(name).per):
            raise InputError(f"'{name}' is not a parameter.", f"{key}.truth")


def _check_known(project: Project, formulas: Equations, known: Mapping[str, object]) -> None:
    for name in sorted(formulas.inputs - known.keys() - {"x"}):
        if name in project.parameters:
            raise InputError(f"'{name}' needs a true value.", "data.simulation.truth")
        if name not in formulas.spelt:
            raise InputError("simulated data need a formula for the width.", "model.width")
        raise unknown_name(name, project, formulas.spelt[name])
