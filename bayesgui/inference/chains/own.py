"""What each element's own data say of it, with no prior and no pooling."""

import numpy as np

from bayesgui.inference.chains.layout import Layout
from bayesgui.inference.result import Result
from bayesgui.model.blocks import Block
from bayesgui.model.formula.expression import Array

REACH, PLACES = 1e4, 41  # of the search, in the posterior's widths, and the values tried
HALVINGS, STEP = 30, 1e-3  # and the step for the curvature, in those widths


@np.errstate(all="ignore")
def own_estimates(result: Result, block: Block) -> tuple[Array, Array]:
    """No two elements share a row, so all of them are fitted at once."""
    layout, peak = Layout(result.target), result.peak
    likelihood, columns = layout.data_alone, np.argsort(layout.order)[block.span]
    found = [result.marginals.get(name) for name in peak.names]
    centre = np.array([each.quantile(0.5) if each else np.nan for each in found])
    widths = np.array([each.width if each else np.nan for each in found])
    centre = np.where(np.isnan(centre), peak.point, centre)
    widths = np.where(np.isnan(widths), peak.conditional_sd, widths)[block.span]

    def slopes(values: Array) -> Array:
        points = np.tile(centre[layout.order], (len(values), 1))
        points[:, columns] = values
        return likelihood(points)[1][:, columns]

    ladder = np.sinh(np.linspace(-1, 1, PLACES) * np.arcsinh(REACH))[:, None]
    grid = (centre[block.span] + ladder * widths).clip(block.low, block.high)
    on_grid, elements = slopes(grid), np.arange(columns.size)
    # A top may lie just short of where the model is undefined.
    before, after = on_grid[:-1], on_grid[1:]
    turns = ~(before <= 0) & ~(after > 0) & ((before > 0) | (after < 0))
    place = np.where(turns, np.abs(ladder[1:] + ladder[:-1]), np.inf).argmin(axis=0)
    low, high = grid[place, elements], grid[place + 1, elements]
    edge_below = np.isnan(before[place, elements])
    for _ in range(HALVINGS):
        slope = slopes((middle := (low + high) / 2)[None])[0]
        rises = np.where(np.isnan(slope), edge_below, slope > 0)
        low, high = np.where(rises, middle, low), np.where(rises, high, middle)
    left, right = slopes(middle + np.array([[-STEP], [STEP]]) * widths)
    sd = ((left - right) / (2 * STEP * widths)) ** -0.5
    good = turns.any(axis=0) & (left > 0) & (right < 0) & (sd < REACH * widths)
    return np.where(good, middle, np.nan), np.where(good, sd, np.nan)
