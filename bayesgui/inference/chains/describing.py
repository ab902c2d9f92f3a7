"""From a summit and draws to a result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesgui.inference.chains.climbing import curvature
from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.posterior import ChainPosterior
from bayesgui.inference.chains.rays import Rays
from bayesgui.inference.chains.record import Record
from bayesgui.inference.chains.sampler import CHAINS
from bayesgui.inference.chains.sketches import sketched
from bayesgui.inference.chains.summits import Summit, peak_at
from bayesgui.inference.chains.verdict import mixing_doubts
from bayesgui.inference.coordinates import Space
from bayesgui.inference.posterior import Diagnostics, MonteCarlo, Worst
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.inference.sampling.engine import ENDLESS, described
from bayesgui.inference.search.degeneracy import refuse_endless_turns, refuse_flat_direction
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.doubts import peak_doubts
from bayesgui.inference.summaries.goodness import fit_doubts
from bayesgui.model.formula.expression import Array
from bayesgui.model.formula.roles import in_angles

LEADING = 12  # single parameters, the first, that are never merely sketched
ROUGH_ERROR = 1.0  # in the log evidence, until there is one
NEARLY_FLAT = 1e-7  # an eigenvalue that differences cannot tell from zero


def at_summit(density: Density, summit: Summit) -> Result:
    target, peak = density.layout.target, peak_at(density, summit)
    return Result("peak", target, peak, tuple(peak_doubts(target, peak)))


class Describer:
    def __init__(self, density: Density, summit: Summit, wanted: Sequence[str]) -> None:
        self._density, self._summit, target = density, summit, density.layout.target
        self._start, problem = at_summit(density, summit), target.problem
        self._wanted = dict.fromkeys(problem.flat(wanted))
        centre = density.layout.named(density.values(summit.top.point[None]))[0]
        self._centre = centre.clip(*target.inside)
        self._space = Space(target, self._centre)
        self._rays = Rays(self._space, density, summit)
        self._moments = self._rays.parameter_moments()
        singles = [block.name for block in problem.blocks if not block.per][:LEADING]
        chosen = self._wanted if len(self._wanted) <= LEADING else ()
        self.leading = [n for n in self._wanted if n in (*singles, *chosen, *problem.derived)]

    def refuse_if_improper(self) -> None:
        top, layout = self._summit.top, self._density.layout
        problem = layout.target.problem
        endless = (v for v in problem.variables if v.high - v.low == np.inf)
        if {v.name for v in endless if v.prior.kind == "flat"} & set(in_angles(problem.formula)):
            refuse_endless_turns(self._space, None)
        self._rays.refuse_if_above(ENDLESS)
        if (self._summit.gaussian.sd**2 * top.precision.diagonal()).max() > 1 / NEARLY_FLAT:
            widths = np.nan_to_num(self._start.peak.conditional_sd, nan=1)[layout.order]
            matrix = curvature(layout.plain, self._centre[layout.order], widths, layout.high)[2]
            matrix = layout.named(layout.named(matrix - NEARLY_FLAT * np.diag(matrix.diagonal())).T)
            refuse_flat_direction(self._space, matrix, -matrix)

    def judge_fit(self) -> None:
        self._start = replace(self._start, doubts=(*self._start.doubts, *fit_doubts(self._start)))

    def picture(self, values: Array, effective: float) -> Result:
        """A rough result. values: (d, length, chains)"""
        noise = MonteCarlo(values[0].size, effective, ROUGH_ERROR)
        result = self._described(values, noise, np.full(len(values), effective), final=False)
        return replace(result, doubts=self._start.doubts)

    def result(self, record: Record) -> Result:
        """All but the evidence."""
        names, (r_hat, bulk, tail) = self._start.peak.names, record.diagnosed

        def worst(values: Array, index: np.intp) -> Worst:
            return Worst(float(values[index]), names[index])

        found = Diagnostics(
            CHAINS,
            worst(r_hat, r_hat.argmax()),
            worst(bulk, bulk.argmin()),
            worst(tail, tail.argmin()),
            record.divergences,
        )
        noise = MonteCarlo(record.values[0].size, found.bulk_draws.value, ROUGH_ERROR, found)
        result = self._described(record.values, noise, np.minimum(bulk, tail), final=True)
        doubts = tuple(mixing_doubts(found, record.moves))
        assert result.posterior is not None
        result.posterior.converged = not doubts
        return replace(result, doubts=(*doubts, *result.doubts))

    def _described(self, values: Array, noise: MonteCarlo, effective: Array, final: bool) -> Result:
        posterior = ChainPosterior(self._space, values, noise, self._density, self._summit)
        (flat, weights), marginals = posterior.weighted_points(), dict[str, Distribution]()
        for k, name in enumerate(self._start.peak.names):
            if name in self._wanted:
                bounds, moments = self._space.coordinates[k].bounds, self._moments[k]
                easy = not final or (moments == 2 and name not in self.leading)
                sketch = sketched(flat[k], bounds, effective[k], final) if easy else None
                marginals[name] = sketch or sampled_distribution(flat[k], weights, bounds, moments)
        start = replace(self._start, method="chains", posterior=posterior)
        return described(start, self._rays, marginals, self._wanted)
