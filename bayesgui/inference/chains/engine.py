"""The answer for a hierarchy, or for more than thirty free parameters."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayesgui.inference.chains.climbing import curvature
from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.diagnostics import diagnosed
from bayesgui.inference.chains.evidence import log_mass
from bayesgui.inference.chains.layout import Layout
from bayesgui.inference.chains.posterior import ChainPosterior
from bayesgui.inference.chains.rays import Rays
from bayesgui.inference.chains.sampler import CHAINS, Chains
from bayesgui.inference.chains.sketches import sketched
from bayesgui.inference.chains.summits import Summit, all_summits, first_summit, peak_at
from bayesgui.inference.chains.verdict import mixing_doubts
from bayesgui.inference.coordinates import Space
from bayesgui.inference.norms import log_norms
from bayesgui.inference.posterior import Diagnostics, MonteCarlo, Worst
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.inference.sampling.engine import ENDLESS, POLISHING, described, shortfall
from bayesgui.inference.sampling.sampler import MOST_NUMBERS
from bayesgui.inference.search.degeneracy import refuse_endless_turns, refuse_flat_direction
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.doubts import peak_doubts
from bayesgui.inference.summaries.goodness import fit_doubts
from bayesgui.inference.summaries.limit_kind import limit_kind
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, names_in
from bayesgui.model.formula.roles import in_angles

WANTED = 10_000  # effective draws of the worst parameter
FIRST_DRAWS = 1024  # from the quadratic approximation, for the first picture
SHORTEST, OVERSHOOT, GROWTH = 64, 1.05, 3  # a chain's length; and more draws, as for the particles
WATCHED = 16  # parameters, the slowest, by which the draws still missing are judged
SLOW, LONGER = 0.2, 1.6  # an effective share at which the path grows, and by how much
ROUGH_ERROR = 1.0  # in the log evidence, until there is one
# Shares of the budget that may go on a limit, and on one that is only a population's spread.
POLISH, SPREAD_POLISH = 0.2, 0.02
HISTOGRAMS = 12  # single parameters, the first, that are never merely sketched
NEARLY_FLAT = 1e-7  # an eigenvalue that differences cannot tell from zero
FIRST_LOOK, WARMING, DRAWING = 0.05, 0.25, 0.6  # shares of the progress shown


def by_chains(
    target: Target,
    wanted: Sequence[str] = (),
    rough: bool = False,
    peak_only: bool = False,
    start: Array | None = None,
) -> Iterator[Result]:
    """With `rough`, unfinished results come first."""
    generator, density = (
        np.random.default_rng(target.problem.project.report.seed),
        Density(Layout(target)),
    )
    first = first_summit(density, target.start if start is None else start, generator)
    picture = None
    if rough:
        run = _Run(density, first, wanted)
        # With numbers of its own, so that the final result is the same with or without it.
        rough_draws = first.gaussian.draws(FIRST_DRAWS, np.random.default_rng(0))
        picture = run.described(rough_draws, FIRST_DRAWS, False)
        yield replace(picture, progress=FIRST_LOOK)
    summits = all_summits(density, first, generator)
    if peak_only:
        yield _at_peak(density, summits[0])
        return
    if not (picture and summits[0] is first):
        run = _Run(density, summits[0], wanted)
    run.check(not wanted)
    chains = Chains(density, summits, generator)
    for done in chains.warm_up():
        if picture:
            yield replace(picture, progress=FIRST_LOOK + WARMING * done)
    yield from run.sampled(chains, picture)


def _at_peak(density: Density, summit: Summit) -> Result:
    target, peak = density.layout.target, peak_at(density, summit)
    return Result("peak", target, peak, tuple(peak_doubts(target, peak)))


class _Run:
    def __init__(self, density: Density, summit: Summit, wanted: Sequence[str]) -> None:
        self._density, self._target, self._summit = density, density.layout.target, summit
        self._start = _at_peak(density, summit)
        self._wanted = dict.fromkeys(self._target.problem.flat(wanted))
        self._centre = density.layout.named(density.values(summit.top.point[None]))[0]
        self._space = Space(self._target, self._centre.clip(*self._target.inside))
        self._rays = Rays(self._space, density, summit)
        self._moments = self._rays.parameter_moments()
        self._is_whole = not wanted

    def check(self, fit: bool) -> None:
        if in_angles(self._target.problem.formula):
            refuse_endless_turns(self._space)
        self._rays.refuse_if_above(ENDLESS)
        top, layout = self._summit.top, self._density.layout
        if (self._summit.gaussian.sd**2 * top.precision.diagonal()).max() > 1 / NEARLY_FLAT:
            peak = self._start.peak
            widths = np.nan_to_num(peak.conditional_sd, nan=1)[layout.order]
            matrix = curvature(layout.plain, self._centre[layout.order], widths, layout.high)[2]
            matrix -= NEARLY_FLAT * np.diag(matrix.diagonal())
            refuse_flat_direction(self._space, layout.named(layout.named(matrix).T))
        if fit:
            self._start = replace(
                self._start, doubts=(*self._start.doubts, *fit_doubts(self._start))
            )

    def sampled(self, chains: Chains, picture: Result | None) -> Iterator[Result]:
        target = self._target
        aim = target.problem.project.report.draws or WANTED
        budget = chains.budget * max(aim / WANTED, 1)
        longest = int(MOST_NUMBERS / 2 / CHAINS / len(target.names))

        def grown(factor: float, budget: float) -> bool:
            """Whether any more could be afforded."""
            if factor <= 1 or chains.steps >= budget or chains.is_thinnest:
                return False
            factor = min(OVERSHOOT * factor, GROWTH, 1.01 * budget / chains.steps)
            while chains.length * factor > longest:
                chains.thin()
            chains.draw(2 * math.ceil(max((factor - 1) * chains.length, 8) / 2))
            return True

        chains.draw(SHORTEST)
        found = diagnosed(self._values(chains.z))
        if picture:
            picture = self.described(chains.z, found[1].min(), False)
        watched, effective = np.argsort(found[1])[:WATCHED], found[1].min()
        while True:
            if effective < SLOW * chains.moves:
                chains.path *= LONGER if chains.path < 6 else 1
            if picture:
                done = min(max(effective / aim, chains.steps / budget), 1)
                yield replace(picture, progress=FIRST_LOOK + WARMING + DRAWING * done)
            more = grown(aim / effective, budget)
            values = self._values(chains.z)
            effective = diagnosed(values[watched])[1].min()
            if effective >= aim or not more:
                found = diagnosed(values)
                watched, effective = np.argsort(found[1])[:WATCHED], found[1].min()
                if effective >= aim or not more:
                    break
        result = self._finished(chains, values, found)
        limits = {
            name: kind for name in self._leading(result) if (kind := limit_kind(result, name))
        }
        first, flat = values, values.reshape(len(values), -1)
        spreads = limits.keys() <= set(names_in(target.problem.joint_prior))
        share = SPREAD_POLISH if spreads else POLISH
        while result.converged and limits:
            weights = np.full(flat.shape[1], 1 / flat.shape[1])
            factor = min(
                shortfall(result, limits, list(flat), weights), 0.9 * longest / chains.length
            )
            if not grown(factor, budget * share):
                break
            if picture:
                yield replace(result, progress=POLISHING)
            flat = (values := self._values(chains.z)).reshape(len(values), -1)
        if values is not first:
            result = self._finished(chains, values, diagnosed(values))
        assert isinstance(result.posterior, ChainPosterior)
        assert result.monte_carlo is not None
        proper = self._is_whole and math.isfinite(sum(log_norms(target.problem).values()))
        mass, error = log_mass(chains, anneal=proper and result.converged)
        result.posterior.monte_carlo = replace(result.monte_carlo, log_evidence_error=error)
        yield replace(result, log_mass=mass)

    def described(self, z: Array, effective: float, final: bool) -> Result:
        values = self._values(z.reshape(-1, CHAINS, z.shape[-1]))
        noise = MonteCarlo(values[0].size, effective, ROUGH_ERROR)
        return self._described(values, noise, np.full(len(values), effective), final)

    def _finished(self, chains: Chains, values: Array, found: Array) -> Result:
        names = self._target.names
        worst = (
            Worst(float(row[k := int(pick(row))]), names[k])
            for row, pick in zip(found, (np.argmax, np.argmin, np.argmin), strict=True)
        )
        diagnostics = Diagnostics(CHAINS, next(worst), next(worst), next(worst), chains.divergences)
        noise = MonteCarlo(values[0].size, diagnostics.bulk_draws.value, ROUGH_ERROR, diagnostics)
        result = self._described(values, noise, found[1:].min(axis=0), True)
        doubts = tuple(mixing_doubts(diagnostics, chains.moves))
        assert result.posterior is not None
        result.posterior.converged = not doubts
        return replace(result, doubts=(*doubts, *result.doubts))

    def _described(self, values: Array, noise: MonteCarlo, effective: Array, final: bool) -> Result:
        posterior = ChainPosterior(self._space, values, noise, self._centre)
        (flat, weights), marginals = posterior.weighted_points(), dict[str, Distribution]()
        singles = [block.name for block in self._target.problem.blocks if not block.per]
        careful = set(singles[:HISTOGRAMS] if final else ())
        for k, name in enumerate(self._target.names):
            if name in self._wanted:
                bounds, moments = self._space.coordinates[k].bounds, self._moments[k]
                easy = name not in careful and (moments == 2 or not final)
                sketch = sketched(flat[k], bounds, effective[k], final) if easy else None
                marginals[name] = sketch or sampled_distribution(flat[k], weights, bounds, moments)
        start = replace(self._start, method="chains", posterior=posterior)
        result = described(start, self._rays, marginals, self._wanted)
        return result if final else replace(result, doubts=self._start.doubts)

    def _leading(self, result: Result) -> list[str]:
        """Those whose limits are worth more draws."""
        blocks = self._target.problem.blocks
        names = [*[b.name for b in blocks if not b.per][:HISTOGRAMS], *self._target.problem.derived]
        return [name for name in names if name in result.marginals]

    def _values(self, z: Array) -> Array:
        """(d, length, chains), in the order of the names."""
        values = np.empty((z.shape[2], *z.shape[:2]))
        for row in range(0, len(z), 8):
            found = self._density.values(z[row : row + 8].reshape(-1, z.shape[2]))
            values[self._density.layout.order, row : row + 8] = found.T.reshape(
                len(values), -1, CHAINS
            )
        return values
