"""True values for the elements of vectors, in data that are simulated."""

import math
import zlib
from collections.abc import Mapping

import numpy as np

from bayesgui.model.blocks import LARGEST, Block, Hierarchy
from bayesgui.model.data.table import Columns
from bayesgui.model.datasets import truth_of
from bayesgui.model.elements import own_elements
from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array, symbol
from bayesgui.model.formula.program import Constants, Program, evaluate
from bayesgui.model.project import Project
from bayesgui.model.vectors import Rows

_KEY = "data.simulation.truth"
_HALVINGS = 64


class TrueElements:
    """An element has its own true value, or else its vector's, or else one drawn from its prior.

    All the data sets agree on those that are drawn.
    """

    def __init__(self, project: Project, rows: Mapping[str, Rows], seed: int) -> None:
        """`rows` has the simulated data sets."""
        datasets = {n: each.replace(off=n not in rows) for n, each in project.datasets.items()}
        inputs = {name: equations(each.project).inputs for name, each in rows.items()}
        hierarchy = Hierarchy(project.replace(datasets=datasets), rows, inputs)
        blocks = {block.name: block for block in hierarchy.expanded()[0]}
        self._rows, self._inputs, self._vectors = rows, inputs, hierarchy.vectors
        self.values: dict[str, float] = {}
        known = project.known_values | truth_of(project)
        for name, vector in hierarchy.vectors.items():
            found = np.array([known.get(each, known.get(name, math.nan)) for each in vector.names])
            if (missing := np.isnan(found)).any():
                for parent in sorted(blocks[name].prior.names & blocks.keys() - known.keys()):
                    raise InputError(f"'{parent}' needs a true value.", _KEY)
                random = np.random.default_rng([seed, zlib.crc32(name.encode())])
                values: Constants = {**hierarchy.constants, **known, **self.values}
                found[missing] = _quantiles(blocks[name], random.random(found.size), values)[
                    missing
                ]
            self.values |= dict(zip(vector.names, found.tolist(), strict=True))

    def columns(self, dataset: str, own: Mapping[str, float]) -> Columns:
        """Each row's value of each vector. The data set's `own` true values come first."""
        return {
            name: np.array(
                [own.get(each, own.get(name, self.values[each])) for each in vector.names]
            )[own_elements(vector, dataset, self._rows[dataset])]
            for name, vector in self._vectors.items()
            if name in self._inputs[dataset]
        }


@np.errstate(all="ignore")
def _quantiles(block: Block, shares: Array, values: Constants) -> Array:
    """Of its prior. They follow a slider smoothly, as the data do."""
    prior, low, high = block.prior, block.low, block.high
    if prior.kind == "flat" and math.isfinite(high - low):
        return low + shares * (high - low)
    if not prior.family:
        reason = f"'{block.name}' needs a true value, or a named prior to draw its elements from."
        raise InputError(reason, _KEY)
    try:
        prior.checked_arguments(values, values.keys())
    except InputError as error:
        raise InputError(f"in the prior of {block.name}, {error.reason}", _KEY) from None
    wanted = np.log(shares) + evaluate(prior.log_mass(low, high), values)
    mass_below = Program([prior.log_mass(low, symbol("#t"))], ["#t"], values)
    # On this scale a halving gains as much near zero as far from it.
    ends = np.arcsinh(np.clip([low, high], -LARGEST, LARGEST) * LARGEST)
    below, above = (np.full(shares.size, end) for end in ends)
    for _ in range(_HALVINGS):
        middle = (below + above) / 2
        reached = mass_below(np.sinh(middle) / LARGEST)[0] >= wanted
        below, above = np.where(reached, below, middle), np.where(reached, middle, above)
    return np.asarray(np.sinh(above) / LARGEST)
