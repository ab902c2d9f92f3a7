"""Evaluation of expression graphs on numpy arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from bayesgui.model.formula.expression import OPERATIONS, Array, Node, Operation, walk
from bayesgui.model.formula.switches import with_switches

Constants = Mapping[str, Array | float]
Instruction = tuple[int, Callable[..., Any], tuple[int, ...]]


class Steps(NamedTuple):
    quick: list[Instruction]
    careful: list[Instruction] | None  # None if they would be the same


class Program:
    """Computes `outputs` from `variables`. What depends only on constants is computed once.

    The last axis of every array runs over the data. Callers set np.errstate.
    """

    def __init__(
        self, outputs: Sequence[Node], variables: Sequence[str], constants: Constants
    ) -> None:
        nodes, self._inputs, once, self._steps, self._outputs = _schedule(
            tuple(outputs), tuple(variables)
        )
        self._slots: list[Any] = [constants.get(node.name, node.value) for node in nodes]
        if _run(once, self._slots) and self._steps.careful:
            self._steps = Steps(self._steps.careful, None)

    def __call__(self, *values: Array | float) -> list[Array]:
        slots = self._slots.copy()
        for slot, position in self._inputs:
            slots[slot] = values[position]
        _run(self._steps, slots)
        return [slots[slot] for slot in self._outputs]


def evaluate(node: Node, constants: Constants) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(Program([node], [], constants)()[0], dtype=float)


def _run(steps: Steps, slots: list[Any]) -> bool:
    """Quickly until a value is undefined, which the processor notes for free. True if one was."""
    if steps.careful is None:
        _execute(steps.quick, slots)
        return False
    remaining = iter(steps.quick)
    try:
        with np.errstate(invalid="raise"):
            _execute(remaining, slots)
    except FloatingPointError:
        _execute(steps.careful[-1 - length_hint(remaining) :], slots)
        return True
    return False


def _execute(instructions: Iterable[Instruction], slots: list[Any]) -> None:
    for target, compute, sources in instructions:
        if len(sources) == 2:
            slots[target] = compute(slots[sources[0]], slots[sources[1]])
        else:
            slots[target] = compute(*[slots[source] for source in sources])


@lru_cache(maxsize=256)
def _schedule(
    written: tuple[Node, ...], variables: tuple[str, ...]
) -> tuple[list[Node], list[tuple[int, int]], Steps, Steps, list[int]]:
    nodes = walk(outputs := with_switches(written))
    slot = {node: index for index, node in enumerate(nodes)}
    positions, kept = {name: k for k, name in enumerate(variables)}, set(outputs)
    varying = {node for node in nodes if node.name in positions}
    inputs = [(slot[node], positions[node.name]) for node in varying]
    last_use = {arg: node for node in nodes for arg in node.args if arg not in kept}
    once: list[tuple[int, Operation, tuple[int, ...]]] = []
    each_call = once.copy()
    spare: list[int] = []
    for node in nodes:
        if not node.args:
            continue
        sources = tuple(slot[arg] for arg in node.args)
        if used := varying.intersection(node.args):
            varying.add(node)
            # Writing over a spent array frees it, which keeps the work in the cache.
            spare += [slot[arg] for arg in used if last_use.get(arg) is node]
            slot[node] = spare.pop() if spare else slot[node]
        (each_call if used else once).append((slot[node], OPERATIONS[node.op], sources))
    needs_care = any(operation.careful for _, operation, _ in once + each_call)
    first, later = (
        Steps(
            [(to, op.compute, sources) for to, op, sources in part],
            [(to, op.careful or op.compute, sources) for to, op, sources in part]
            if needs_care
            else None,
        )
        for part in (once, each_call)
    )
    return nodes, inputs, first, later, [slot[node] for node in outputs]
