"""Integration over one to three parameters: which mesh is tried, and how much it may cost."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.quadrature.breaks import find_breaks
from bayesgui.inference.quadrature.demand import Demand
from bayesgui.inference.quadrature.integrated import Integrated
from bayesgui.inference.quadrature.panelled import on_panels
from bayesgui.inference.quadrature.smooth import along_ridges, first_size, on_aligned
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

QUICK_NODES, RIDGE_NODES, MOST_OPERATIONS = 600_000, 1_000_000, 2e9
MOST_IN_LINE, MOST_IN_SLICE = 200_000, 5000  # nodes, for a lone parameter and for a conditional
PANEL_WORK, SLICE_WORK = 2.5e9, 1e8  # in multiplications, each about a nanosecond


def integrate(
    space: Space, centres: Sequence[Centre], demand: Demand, landmarks: Mapping[int, Array]
) -> Integrated:
    best = None
    for result in _attempts(space, centres, demand, landmarks):
        best = (
            result
            if not best or result.error / result.trusted < best.error / best.trusted
            else best
        )
        if best.error <= 1:
            break
    assert best
    return best


def _attempts(
    space: Space, centres: Sequence[Centre], demand: Demand, landmarks: Mapping[int, Array]
) -> Iterator[Integrated]:
    every, breaks = range(len(space.coordinates)), find_breaks(space, {})
    if len(centres) == 1 and not breaks and not landmarks:
        affordable = int(MOST_OPERATIONS / space.target.cost)
        most = min(QUICK_NODES if len(every) > 1 else MOST_IN_LINE, affordable)
        if len(every) == 1 or first_size(space, centres[0], demand) <= most:
            yield on_aligned(space, centres[0], every, demand, most)
        # Far along a ridge, the climb to its crest can fail.
        with suppress(InputError):
            if len(every) > 1 and (ridges := along_ridges(space, centres[0], demand, RIDGE_NODES)):
                yield ridges
    yield on_panels(space, centres, every, demand, breaks, landmarks, PANEL_WORK)


def integrate_line(
    space: Space, centres: Sequence[Centre], index: int, demand: Demand
) -> Integrated:
    """Over one parameter, with the others held where the first centre has them."""
    held = dict(enumerate(np.ravel(space.values(centres[0].u[None])).tolist()))
    del held[index]
    if (breaks := find_breaks(space, held)) or len(centres) > 1:
        return on_panels(space, centres, [index], demand, breaks, {}, SLICE_WORK)
    return on_aligned(space, centres[0], [index], demand, MOST_IN_SLICE)
