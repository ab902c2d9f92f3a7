"""Looking for the maxima that the first search missed, in three ways that fail differently:
scans at the data's resolution, images of the maxima that are known, and random starts."""

from dataclasses import replace

import numpy as np

from bayesgui.inference.linear import Linear
from bayesgui.inference.search.images import mirrored, swapped, turned
from bayesgui.inference.search.maxima import MAX_MODES, Maxima, climbed, find_maxima, off_bounds
from bayesgui.inference.search.peak import inverse
from bayesgui.inference.search.resolution import has_digits
from bayesgui.inference.search.scans import NEGLIGIBLE, Scan, scan, sharpened
from bayesgui.inference.search.scatter import COMPARED, cloud, leaders, redrawn
from bayesgui.model.formula.expression import Array

ROUNDS = 12
HIGHER = 0.5  # a gain in log density after which everything is looked at again
RIVAL = 10  # a maximum within this of the best is scanned from as well
# In operations: the longest scan, those from lesser maxima, one scatter, and a round's climbs.
SCAN, LESSER_SCANS, SCATTER, CLIMBS = 2e8, 1e6, 4e5, 1e4
SCATTERED, CLIMBED = (40, 3000), (3, MAX_MODES)  # the fewest and the most points
MOST_LESSER, SCATTERS = 3, 6
LEADERS, FEWEST_LEADERS = 0.1, 8  # of the climbs that can be afforded, those from random starts
ROUGHLY, ROUGH_STEPS = 1e-3, 40  # how far a new start is climbed, unless it turns out the best
DEEP = 28  # below the best, in log density: where a scan no longer shows any mass
KNOWN = 1  # in squared sds: a start this near a maximum is that one
AS_GOOD = 1e-3  # in log density: such an image needs no climb


def audited(maxima: Maxima) -> Maxima:
    """The same object's `points`, if nothing new is found."""
    return maxima if maxima.audited else _Audit(maxima).run()


def rugged(maxima: Maxima) -> dict[int, list[Scan]]:
    """The scans of each shape that has several humps, or breaks, where there is any mass."""
    structure, floor = maxima.target.structure, maxima.height - DEEP
    uneven = {
        each.index
        for each in maxima.scans
        if each.index in structure.breaks or (each.heights[each.summits()] > floor).sum() > 1
    }
    return {k: [s for s in maxima.scans if s.index == k] for k in structure.shapes if k in uneven}


def landmarks(maxima: Maxima) -> dict[int, Array]:
    """The values at which the first of each, that from the best maximum, found mass."""
    floor = maxima.height - DEEP
    found = {k: best.values[best.heights > floor] for k, (best, *_) in rugged(maxima).items()}
    return {k: values for k, values in found.items() if values.size}


class _Audit:
    def __init__(self, maxima: Maxima) -> None:
        self.maxima, self.target = maxima, maxima.target
        self.structure, self.linear = maxima.target.structure, Linear(maxima.solver)
        self.generator = np.random.default_rng(0)
        self.scans: list[Scan] = []
        self.most = int(np.clip(CLIMBS / self.target.cost, *CLIMBED))
        self.scanned = self.imaged = maxima.points[:0]

    def run(self) -> Maxima:
        first, looked_at, scatters, lesser = self.maxima, -np.inf, SCATTERS, MOST_LESSER
        fruitful = False
        tangled = (
            len(self.structure.shapes) > 1 and bool(self.structure.curved)
        ) or not self.structure.concave
        for _ in range(ROUNDS):
            before, starts = self.maxima, [self._images()]
            if before.height > looked_at + HIGHER:
                looked_at, self.scans, self.scanned = before.height, [], before.points[:1]
                starts += self._scans(off_bounds(self.target, before.points[0]))
                fruitful = True
            elif tangled and lesser and (seed := self._lesser()) is not None:
                starts += self._scans(off_bounds(self.target, seed))
                lesser -= 1
            # Random starts go on for as long as they turn up more.
            if scatter := tangled and fruitful and scatters > 0:
                starts.append(self._scatter())
                scatters -= 1
            if len(starts) == 1 and not starts[0].size:
                break
            self._climb(np.concatenate(starts))
            fruitful = scatter and _rivals(before) < _rivals(self.maxima) < MAX_MODES / 2
        same = np.array_equal(first.points, self.maxima.points)
        return replace(
            first if same else self.maxima,
            audited=True,
            scans=tuple(self.scans),
            complete=all(each.complete for each in self.scans),
        )

    def _images(self) -> Array:
        """Of the maxima that have not had their turn."""
        maxima = self.maxima
        fresh = _unknown(maxima.points, maxima.state.fisher, self.imaged)
        points, self.imaged = (
            maxima.points[fresh],
            np.concatenate([self.imaged, maxima.points[fresh]]),
        )
        found = np.concatenate([mirrored(self.target, points), turned(self.target, points)])
        if found.size:
            found = found[self.target.log_density(found) > maxima.height - NEGLIGIBLE]
        if (swaps := swapped(self.target, points)).size:
            swaps, heights = self.linear.fitted(swaps)
            hopeful = heights > maxima.height - NEGLIGIBLE
            # A swap may need the other shapes to follow, so those of the best are always climbed.
            hopeful[: fresh[0] * min(len(swaps) // len(points), self.most)] = True
            found = np.concatenate([found, swaps[hopeful]])
        return self._new(np.unique(found, axis=0))[: 2 * MAX_MODES]

    def _scans(self, origin: Array) -> list[Array]:
        starts = []
        for index in self.structure.scanned:
            # Solving for the rest pays where a shape moves. Elsewhere they are held.
            solves = index in self.structure.shapes and (
                self.structure.gaussian or index in self.structure.curved
            )
            linear = self.linear if solves else Linear(self.target, range(origin.size))
            line = scan(linear, origin, index, SCAN)
            self.scans.append(
                line := line if index in self.structure.breaks else sharpened(linear, line)
            )
            if (rivals := line.rivals()[: 2 * MAX_MODES]).size:
                points, heights = linear.fitted(line.at(rivals))
                starts.append(self._new(points[np.argsort(-heights)])[: self.most])
        return starts

    def _lesser(self) -> Array | None:
        """Another maximum to scan from, if that is cheap. One of equal height is only an image."""
        maxima = self.maxima
        if sum(each.values.size for each in self.scans) * self.target.cost > LESSER_SCANS:
            return None
        done = self.target.log_density(self.scanned)
        for point, height in zip(maxima.points, maxima.state.value, strict=True):
            if height > maxima.height - RIVAL and np.abs(done - height).min() > 10 * AS_GOOD:
                self.scanned = np.concatenate([self.scanned, point[None]])
                return np.asarray(point)
        return None

    def _scatter(self) -> Array:
        maxima, shapes = self.maxima, self.structure.shapes
        count = int(np.clip(SCATTER / self.target.cost, *SCATTERED))
        most = int(
            np.clip(LEADERS * CLIMBS / self.target.cost, min(FEWEST_LEADERS, self.most), self.most)
        )
        centre, found = self.scans[0].origin, [maxima.points[:0]]
        if len(shapes) > 1 and self.structure.curved:
            grids = {each.index: each.values for each in self.scans if each.index in shapes}
            points = redrawn(self.target, centre, grids, count, self.generator)
            found.append(leaders(*self.linear.fitted(points), maxima.points, list(shapes), most))
        if (
            not self.structure.concave
            and (covariance := inverse(maxima.state.fisher[0])) is not None
        ):
            points = np.clip(
                cloud(centre, covariance, min(count, COMPARED), self.generator), *self.target.inside
            )
            heights, columns = self.target.log_density(points), list(range(centre.size))
            found.append(leaders(points, heights, maxima.points, columns, most))
        return np.concatenate(found)

    def _climb(self, starts: Array) -> None:
        maxima, target = self.maxima, self.target
        starts = starts[has_digits(target, starts)] if starts.size else starts
        if not starts.size:
            return
        starts = np.concatenate([maxima.points[:1], starts])
        points, state = climbed(target, maxima.solver, starts, tolerance=ROUGHLY, steps=ROUGH_STEPS)
        # A maximum that is known keeps its place, unless it is clearly beaten.
        state.value -= AS_GOOD / 100
        self.maxima = maxima.joined(points, state)
        if self.maxima.height > maxima.height:
            best = find_maxima(target, self.maxima.points[:1])
            self.maxima = best.joined(self.maxima.points, self.maxima.state)

    def _new(self, starts: Array) -> Array:
        starts = self.maxima.relabelling.standard(starts)
        gaps = starts[:, None] - self.maxima.points
        distances = np.einsum("ski,kij,skj->sk", gaps, self.maxima.state.fisher, gaps)
        # The curvature says nothing about a step.
        across = (gaps[..., self.structure.breaks] != 0).any(axis=-1)
        return np.asarray(starts[((distances > KNOWN) | across).all(axis=1)])


def _rivals(maxima: Maxima) -> int:
    return int((maxima.state.value > maxima.height - RIVAL).sum())


def _unknown(points: Array, fisher: Array, known: Array) -> np.ndarray:
    gaps = points[:, None] - known
    return np.asarray((np.einsum("pki,pij,pkj->pk", gaps, fisher, gaps) > KNOWN).all(axis=1))
