"""The answer for a hierarchy, or for more than thirty free parameters."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.describing import Describer, at_summit
from bayesgui.inference.chains.evidence import log_mass
from bayesgui.inference.chains.layout import Layout
from bayesgui.inference.chains.record import Record
from bayesgui.inference.chains.sampler import CHAINS, Chains
from bayesgui.inference.chains.summits import all_summits, first_summit
from bayesgui.inference.norms import log_norms
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.engine import shortfall
from bayesgui.inference.summaries.limit_kind import limit_kind
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, names_in

WANTED = 10_000  # effective draws of the worst parameter
FIRST_DRAWS = 16 * CHAINS  # from the quadratic approximation, for the first picture
# Shares of the budget that may go on a limit, and on one that is only a population's spread.
POLISH, SPREAD_POLISH = 0.3, 0.03
FIRST_LOOK, WARMING, DRAWING, POLISHING = 0.05, 0.25, 0.6, 0.95  # of the progress shown


def by_chains(
    target: Target,
    wanted: Sequence[str] = (),
    rough: bool = False,
    peak_only: bool = False,
    start: Array | None = None,
) -> Iterator[Result]:
    """With `rough`, unfinished results come first."""
    report, density = target.problem.project.report, Density(Layout(target))
    first = first_summit(density, target.start if start is None else start)
    picture = None
    if rough:
        describer = Describer(density, first, wanted)
        z = first.gaussian.draws(FIRST_DRAWS, np.random.default_rng(0))
        values = density.layout.named(density.values(z)).T.reshape(z.shape[1], -1, CHAINS)
        picture = describer.picture(values, FIRST_DRAWS)
        yield replace(picture, progress=FIRST_LOOK)
    generator = np.random.default_rng(report.seed)
    summits, complete = all_summits(density, first, generator)
    if peak_only:
        yield at_summit(density, summits[0])
        return
    if not (picture and summits[0] is first):
        describer = Describer(density, summits[0], wanted)
    describer.refuse_if_improper()
    if not wanted:
        describer.judge_fit()
    chains = Chains(density, summits, complete, generator)
    for done in chains.warm_up():
        if picture:
            yield replace(picture, progress=FIRST_LOOK + WARMING * done)
    record, aim = Record(chains), report.draws or WANTED
    budget, most = chains.budget * max(aim / WANTED, 1), 0.0
    for done in record.filled(aim, budget):
        if picture:
            picture = (
                picture if most else describer.picture(record.values, record.diagnosed[1].min())
            )
            most = max(most, done)
            yield replace(picture, progress=FIRST_LOOK + WARMING + DRAWING * most)
    result, length = describer.result(record), record.length
    for _ in _polished(result, record, describer.leading, budget):
        if picture:
            yield replace(result, progress=POLISHING)
    result = result if record.length == length else describer.result(record)
    proper = not wanted and math.isfinite(sum(log_norms(target.problem).values()))
    mass, error = log_mass(chains, record.log_ratios, anneal=proper and result.converged)
    assert result.posterior is not None
    assert result.monte_carlo is not None
    result.posterior.monte_carlo = replace(result.monte_carlo, log_evidence_error=error)
    yield replace(result, log_mass=mass)


def _polished(result: Result, record: Record, names: list[str], budget: float) -> Iterator[None]:
    """Draws until the limits on those quantities are good, or the budget or the memory is spent."""
    limits = {name: kind for name in names if (kind := limit_kind(result, name))}
    only_spreads = limits.keys() <= set(names_in(result.target.problem.joint_prior))
    budget *= SPREAD_POLISH if only_spreads else POLISH
    while limits and result.converged:
        values = list(record.values.reshape(len(record.values), -1))
        factor = shortfall(result, limits, values, np.full(values[0].size, 1 / values[0].size))
        if not record.grown(min(factor, 0.9 * record.longest / record.length), budget):
            return
        yield
