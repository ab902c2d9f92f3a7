"""Draws from the posterior: as CSV for pandas and corner, or as JSON that ArviZ opens."""

import json

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.inference.solve import solve
from bayesgui.inference.summaries.elements import vectors_in, with_derived
from bayesgui.inference.summaries.prediction import draws
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array
from bayesgui.model.formula.parser import written_name
from bayesgui.report.sheet import Sheet

COUNT = 4000
_MOST_NUMBERS = 2_000_000  # beyond which chains are thinned, though never to fewer than COUNT draws


def draws_text(result: Result, suffix: str) -> str:
    return draws_json(result) if suffix.lower() == ".json" else draws_csv(result)


def draws_csv(result: Result) -> str:
    """A column for each element of a vector, and for each derived quantity."""
    table, problem = _table(result), result.target.problem
    header = Sheet(("chain", "draw", *problem.quantities), ()).csv()
    return header + "".join(
        f"{chain},{draw},{','.join(map(repr, row))}\n"
        for chain, rows in enumerate(table)
        for draw, row in enumerate(rows.tolist())
    )


def draws_json(result: Result) -> str:
    """For `arviz.from_json`. A vector is one variable, whose labels are its coordinates."""
    table, problem = _table(result), result.target.problem
    places: dict[str, int | slice] = {
        written_name(name): k for k, name in enumerate(problem.quantities)
    }
    coordinates: dict[str, tuple[str, ...]] = {}
    dimensions = {}
    for each in vectors_in(problem):
        places[each.name], key = each.span, each.per
        # Variables and dimensions share one set of names.
        while key in ("chain", "draw", *places) or coordinates.get(key) not in (None, each.labels):
            key += "_"
        coordinates[key], dimensions[each.name] = each.labels, [key]
    posterior = {name: table[..., place].tolist() for name, place in places.items()}
    document = {"posterior": posterior, "coords": coordinates, "dims": dimensions}
    return json.dumps(document, separators=(",", ":")) + "\n"


def _table(result: Result) -> Array:
    """(chains, draws, quantities), all of equal weight."""
    result = result if result.monte_carlo else solve(result.project, sampled=True)
    assert result.posterior is not None
    if not result.posterior.converged:
        raise InputError(
            "the sampler did not converge on this posterior, so its draws would mislead."
        )
    points = result.posterior.chains()
    if points is None:
        points = np.random.default_rng(0).permutation(draws(result, COUNT))[None]
    step = min(points.size // _MOST_NUMBERS + 1, len(points) * points.shape[1] // COUNT)
    points = points[:, :: max(step, 1)]
    return with_derived(result, points)
