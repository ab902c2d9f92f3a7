"""Terms that can trade places exactly, and parameters whose sign makes no difference.

Five such lines make 120 copies of every mode. Only one need be found and sampled: that in which
each strong term keeps the place that it has at the top, and each such sign is positive.
"""

import math
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.search.images import exchanged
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
    classes: tuple[tuple[np.ndarray, int], ...]
    unsigned: list[int]

    @property
    def log_copies(self) -> float:
        orders = (math.perm(len(terms), strong) for terms, strong in self.classes)
        return math.log(math.prod(orders) * 2 ** len(self.unsigned))

    def standard(self, points: Array) -> Array:
        """Each strong place in turn takes the nearest of the terms that are left."""
        points, rows = points.copy(), np.arange(len(points))[:, None]
        points[:, self.unsigned] = np.abs(points[:, self.unsigned])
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
        points[:, self.unsigned] *= generator.choice([-1, 1], (len(points), len(self.unsigned)))
        return points


def relabelling(target: Target, top: Array, fisher: Array) -> Relabelling:
    structure, classes = target.structure, list[tuple[np.ndarray, int]]()
    if top.size < FEWEST or not structure.shapes:
        return Relabelling(top, fisher.diagonal(), (), [])
    scores, every = _scores(top, fisher), np.arange(top.size)
    tried = np.vstack([top, guesses(target, top, TESTS, np.random.default_rng(0))])

    def is_exact(order: np.ndarray, signs: Array | float = 1) -> bool:
        bounds = np.array([target.low, target.high])
        if (np.sort(bounds[:, order] * signs, axis=0) != bounds).any():
            return False
        before, after = target.log_density(np.vstack([tried, tried[:, order] * signs])).reshape(
            2, -1
        )
        return np.allclose(before, after, ROUNDING, ROUNDING)

    unsigned = [k for k in structure.shapes if is_exact(every, np.where(every == k, -1.0, 1.0))]
    unsigned *= bool((scores[unsigned] > STRONG).any())
    is_amplitude = np.isin(every, [*structure.linear, *(w.amplitude for w in structure.waves)])
    for parts in alike_terms(target.problem.formula, target.names):
        terms = np.array([[target.names.index(name) for name in part] for part in parts])
        terms = terms[np.argsort(-(scores * is_amplitude)[terms].max(axis=1), kind="stable")]
        strong = (scores * is_amplitude)[terms].max(axis=1) > STRONG
        if strong[0] and not any(np.isin(terms, other).any() for other, _ in classes):
            exact = np.array([is_exact(exchanged(top.size, terms[0], term)) for term in terms])
            if exact.sum() > 1:
                classes.append((terms[exact], int(strong[exact].sum())))
    positive = np.where(np.isin(every, unsigned), np.abs(top), top)
    return Relabelling(positive, fisher.diagonal(), tuple(classes), unsigned)


def _scores(top: Array, fisher: Array) -> Array:
    """Each parameter's distance from zero, in its marginal sds."""
    scale = np.nan_to_num(fisher.diagonal() ** -0.5, posinf=0)
    variance = np.linalg.inv(fisher * scale * scale[:, None] + 1e-12 * np.eye(top.size)).diagonal()
    return np.asarray(np.nan_to_num(np.abs(top) / scale / np.sqrt(variance), posinf=0))
