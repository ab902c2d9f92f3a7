"""A line narrower than a bin needs more nodes in each."""

from dataclasses import replace

import numpy as np

from bayesgui.inference.chains.engine import by_chains
from bayesgui.inference.target import Target
from bayesgui.model.data.bin_integral import MOST_BIN_ORDER
from bayesgui.model.problem import formulate
from bayesgui.model.project import Project

POINTS, SETTLED = 8, 0.01  # about the peak, and how unevenly more nodes may change their heights


def finely_binned(target: Target, project: Project) -> Target:
    """`project` is the target's own, with any widened bounds."""
    binned = any(term.project.model.integrate for term in target.problem.terms)
    while binned and (problem := target.problem).bin_order < MOST_BIN_ORDER:
        finer = Target(replace(formulate(project, 3 * problem.bin_order), project=problem.project))
        peak = next(by_chains(target, peak_only=True)).peak
        steps = np.random.default_rng(0).normal(size=(POINTS, peak.point.size))
        points = (peak.point + np.nan_to_num(peak.conditional_sd) * steps).clip(*target.inside)
        change = finer.log_density(points) - target.log_density(points)
        change = change[np.isfinite(change)]
        if not change.size or np.ptp(change) < SETTLED:
            break
        target = finer
    return target
