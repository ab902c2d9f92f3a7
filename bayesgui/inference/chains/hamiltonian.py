"""Hamiltonian Monte Carlo: one move of every chain at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.chains.metric import Gaussian
from bayesgui.inference.control import checkpoint
from bayesgui.model.formula.expression import Array

Slopes = Callable[[Array], tuple[Array, Array]]  # the log density and its gradient
DIVERGED = 1000  # an error in the energy
MOST_STEPS = 128
JITTER = 0.3  # of each chain's step, and so of its path, either way
# A few paths take far smaller steps, which get into and out of a narrow place.
CAREFUL, CAREFUL_STEP = 0.06, 0.3


@dataclass(frozen=True)
class State:
    z: Array
    height: Array
    gradient: Array

    def where(self, chosen: np.ndarray, other: "State") -> "State":
        """With those chains from `other`."""
        return State(
            np.where(chosen[:, None], other.z, self.z),
            np.where(chosen, other.height, self.height),
            np.where(chosen[:, None], other.gradient, self.gradient),
        )


@dataclass(frozen=True)
class Move:
    state: State
    chance: Array  # of acceptance
    diverged: np.ndarray
    walled: np.ndarray  # ended where the model is undefined, with no sign of diverging
    steps: int


def moved(
    slopes: Slopes,
    state: State,
    metric: Gaussian,
    step: float,
    path: float,
    generator: np.random.Generator,
) -> Move:
    chains = len(state.z)
    count = min(max(math.floor(path / step + generator.random()), 1), MOST_STEPS)
    sizes = step * generator.uniform(1 - JITTER, 1 + JITTER, (chains, 1))
    sizes[generator.random(chains) < CAREFUL] *= CAREFUL_STEP
    momentum = generator.standard_normal(state.z.shape)
    energy = np.vecdot(momentum, momentum) / 2 - state.height
    z, gradient, heights = state.z, state.gradient, np.empty((count, chains))
    # The momentum is held times the step.
    squares, stride = sizes * sizes, momentum * sizes
    for turn in range(count):
        checkpoint()
        stride += metric.forces(gradient) * (squares if turn else squares / 2)
        z = z + metric.coloured(stride)
        heights[turn], gradient = slopes(z)
    momentum = stride / sizes + metric.forces(gradient) * (sizes / 2)
    error = np.vecdot(momentum, momentum) / 2 - heights[-1] - energy
    finite = np.isfinite(error)
    chance = np.where(finite, np.exp(-np.maximum(error, 0)), 0)
    plunged = ((heights < -energy - DIVERGED) & (heights > -np.inf)).any(axis=0)
    diverged = plunged | (finite & (error > DIVERGED))
    after = state.where(generator.random(chains) < chance, State(z, heights[-1], gradient))
    return Move(after, chance, diverged, ~finite & ~diverged, count)
