"""Terms that can trade places exactly.

Five such lines make 120 copies of every mode. Only one need be found and sampled: that in which
each strong term keeps the place that it has at the top.
"""

import math
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.search.scatter import guesses
from bayesgui.inference.target import Target
from bayesgui.model.formula.alike import alike_terms
from bayesgui.model.formula.expression import Array

FEWEST = 4  # parameters: a mesh covers every copy
STRONG = 6  # sds from zero, of a term's amplitude. A fainter one can be anywhere, and is left free.
TESTS, ROUNDING = 3, 1e-9  # random points at which a swap must change nothing, and how nearly


@dataclass(frozen=True)
class Relabelling:
    """Each class is (terms, parameters of each), with how many of its first terms are strong."""

    top: Array
    precision: Array
    classes: tuple[tuple[np.ndarray, int], ...] = ()

    @property
    def log_copies(self) -> float:
        return sum(math.log(math.perm(len(terms), strong)) for terms, strong in self.classes)

    def standard(self, points: Array) -> Array:
        """Each strong place in turn takes the nearest of the terms that are left."""
        points, rows = points.copy(), np.arange(len(points))[:, None]
        for terms, strong in self.classes:
            for place, own in enumerate(terms[:strong]):
                gaps = (points[:, terms[place:]] - self.top[own]) ** 2 @ self.precision[own]
                nearest = terms[place + gaps.argmin(axis=1)]
                points[rows, own], points[rows, nearest] = points[rows, nearest], points[rows, own]
        return points

    def shuffled(self, points: Array, generator: np.random.Generator) -> Array:
        points, rows = points.copy(), np.arange(len(points))[:, None, None]
        for terms, _ in self.classes:
            orders = generator.random((len(points), len(terms))).argsort(axis=1)
            points[:, terms] = points[rows, terms[orders]]
        return points


def relabelling(target: Target, top: Array, fisher: Array) -> Relabelling:
    found: list[tuple[np.ndarray, int]] = []
    structure = target.structure
    amplitudes = [*structure.linear, *(wave.amplitude for wave in structure.waves)]
    worthwhile = top.size >= FEWEST and structure.shapes
    for parts in alike_terms(target.problem.formula, target.names) if worthwhile else ():
        terms = np.array([[target.names.index(name) for name in part] for part in parts])
        strength = _strengths(top, fisher, terms, amplitudes)
        order = np.argsort(-strength, kind="stable")
        taken = any(np.isin(terms, other).any() for other, _ in found)
        if strength.max() > STRONG and not taken:
            exact = order[[_is_exact(target, top, terms[order[0]], terms[k]) for k in order]]
            if exact.size > 1:
                found.append((terms[exact], int((strength[exact] > STRONG).sum())))
    return Relabelling(top, fisher.diagonal(), tuple(found))


def _strengths(top: Array, fisher: Array, terms: np.ndarray, amplitudes: list[int]) -> Array:
    scale = np.nan_to_num(fisher.diagonal() ** -0.5, posinf=0)
    variance = np.linalg.inv(fisher * scale * scale[:, None] + 1e-12 * np.eye(top.size)).diagonal()
    scores = np.nan_to_num(np.abs(top) / scale / np.sqrt(variance), posinf=0)
    return np.asarray((scores * np.isin(range(top.size), amplitudes))[terms].max(axis=1))


def _is_exact(target: Target, top: Array, first: np.ndarray, second: np.ndarray) -> bool:
    if any((bound[first] != bound[second]).any() for bound in (target.low, target.high)):
        return False
    points = np.vstack([top, guesses(target, top, TESTS, np.random.default_rng(0))])
    swapped = points.copy()
    swapped[:, first], swapped[:, second] = points[:, second], points[:, first]
    return np.allclose(target.log_density(points), target.log_density(swapped), ROUNDING, ROUNDING)
