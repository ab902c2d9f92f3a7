"""An axis cut into panels, each with a polynomial of its own, so that it can be refined locally.

The nodes are Lobatto's. With one just inside each edge, no slope can enter a panel unseen.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial import legendre

from bayesgui.inference.quadrature.breaks import Breaks
from bayesgui.model.formula.expression import Array

ORDER = 8  # nodes in a panel, unless the density is level in it
INSET = 1e-6  # of the narrower panel: how far from an edge its two nodes lie
NARROWEST = 1e-13  # of its distance from zero: a narrower panel cannot be cut
TINY = 1e-300

# A panel's error, for each unit of its mass, follows from its last two terms.
SHAPE, SMOOTH = 0.04, 0.1  # their weight in its shape, and that of their square in its sum
BROKEN, SLANTED = 0.2, 0.04  # with a break inside, and with one that may cross it at a slant
CANCELLING = 0.1  # a jump there counts for no more than this: its errors cancel from line to line
UNRESOLVED = 0.3  # last terms beyond which the polynomial says nothing
HIDDEN = 30  # times its mass, that such a panel might then hold
PER_BREAK, MOST_HIDDEN = 10, 1e4  # likewise for a level one, by the square of the breaks inside
LOPSIDED = 0.9  # the share of its mass on one outer node, when a panel is far too wide
GRADING = 2.5  # times its neighbour's width, to which it is then cut
POLE_GRADES = 6.0 ** -np.arange(1, 4)  # or where, if it has no neighbour


@dataclass(frozen=True, eq=False)
class Panels:
    """`edges` are values of the parameter itself. Densities run along the last axis."""

    edges: Array
    breaks: Breaks

    @property
    def order(self) -> int:
        return 1 if self.breaks.level else ORDER

    @property
    def size(self) -> int:
        return self.order * self.widths.size

    @cached_property
    def widths(self) -> Array:
        return np.diff(self.edges)

    @cached_property
    def nodes(self) -> Array:
        return self.at(_rule(self.order)[0]).ravel()

    @cached_property
    def weights(self) -> Array:
        return np.outer(self.widths, _rule(self.order)[1]).ravel()

    @cached_property
    def cells(self) -> Array:
        """The edges of the stretch that each node stands for."""
        shares = _rule(self.order)[1]
        return np.append(self.at(shares.cumsum() - shares), self.edges[-1])

    def at(self, fractions: Array) -> Array:
        """(panels, fractions), each strictly on its own side of an edge."""
        beside = np.concatenate([self.widths[:1], self.widths, self.widths[-1:]])
        narrower = np.minimum(beside[1:], beside[:-1])
        inset = np.maximum(INSET * narrower, 4 * np.spacing(np.abs(self.edges)))
        inset = np.minimum(inset, narrower / 100)
        low, high = (self.edges + inset)[:-1, None], (self.edges - inset)[1:, None]
        return np.clip(self.edges[:-1, None] + self.widths[:, None] * fractions, low, high)

    def by_panel(self, values: Array) -> Array:
        return values.reshape(*values.shape[:-1], -1, self.order)

    def covers(self, values: Array) -> slice:
        """Of rising `values`."""
        return slice(*values.searchsorted(self.edges[[0, -1]]))

    def interpolated(self, density: Array, fractions: Array) -> Array:
        """(..., panels, fractions)"""
        return self._through(self.by_panel(density), fractions, lambda rows, basis: rows @ basis.T)

    def read(self, density: Array, values: Array) -> Array:
        """(..., values)"""
        panel = self.edges[1:-1].searchsorted(values)
        return self._through(
            self.by_panel(density)[..., panel, :],
            (values - self.edges[panel]) / self.widths[panel],
            lambda rows, basis: np.einsum("...pn,pn->...p", rows, basis)[..., None],
        )[..., 0]

    def sum_errors(self, density: Array) -> Array:
        """(..., panels): the error in each one's mass."""
        density = self.by_panel(np.maximum(density, TINY))
        if self.breaks.level:
            return np.where(self._broken, self._masses(density), 0)
        direct, logged = self._last_terms(density, np.log(density))
        direct = np.minimum(direct, 1)
        last = np.minimum(direct, logged)
        # Only if the density is smooth does the sum converge twice as fast as the polynomial.
        slanted = SLANTED * self.breaks.slanted * np.minimum(last, CANCELLING)
        error = np.where(self._broken, BROKEN * last, slanted)
        error += SMOOTH * direct**2 * np.minimum(direct + last / UNRESOLVED, 1)
        return np.asarray(self._masses(density) * error)

    def shape_errors(self, density: Array) -> Array:
        """(panels,): the mass that each one's polynomial misplaces, or that hides between nodes."""
        density = self.by_panel(np.maximum(density, TINY))
        if self.breaks.level:
            near = np.convolve(density[:, 0], np.ones(3))[1:-1]
            count = np.subtract(*self._inner_breaks)
            return np.asarray(np.minimum(PER_BREAK * count**2, MOST_HIDDEN) * near * self.widths)
        last = np.minimum(*self._last_terms(density, np.log(density)))
        # Among many jumps, the last two terms can be small by chance.
        earlier = np.abs(np.log(density) @ _rule(self.order)[2][:, -5:-2]).sum(axis=1) / 2
        last = np.where(self._broken, np.maximum(last, np.minimum(earlier, UNRESOLVED)), last)
        unresolved = BROKEN if self.breaks.slanted else HIDDEN
        error = np.where(
            last > UNRESOLVED, unresolved, np.where(self._broken, BROKEN, SHAPE) * last
        )
        return self._masses(density) * error

    def cut(self, chosen: np.ndarray, density: Array) -> "Panels":
        """Each chosen panel is cut: at a break, near an edge that holds its mass, or in two."""
        low, high = self.edges[:-1], self.edges[1:]
        chosen = chosen & (self.widths > NARROWEST * np.maximum(np.abs(low), np.abs(high)))
        if not chosen.any():
            return self
        mass = self.by_panel(density * self.weights)
        left, right = (mass[:, end] > LOPSIDED * mass.sum(axis=1) for end in (0, -1))
        left, right = left & ~right, right & ~left
        near = GRADING * np.pad(self.widths, 1, constant_values=np.inf)
        cuts = np.where(left, low + np.minimum(near[:-2], self.widths / 2), (low + high) / 2)
        cuts = np.where(right, high - np.minimum(near[2:], self.widths / 2), cuts)
        first, last = self._inner_breaks
        if (broken := self._broken).any():
            nearest = np.clip(self.breaks.nearest(cuts), first, last - 1)
            cuts = np.where(broken, self.breaks.places[nearest], cuts)
        poles = [
            self.edges[end] + sign * self.widths[end] * POLE_GRADES
            for end, sign, steep in ((0, 1, left), (-1, -1, right))
            if chosen[end] and steep[end] and not broken[end]
        ]
        return self.with_edges(np.concatenate([cuts[chosen], *poles]))

    def with_edges(self, more: Array) -> "Panels":
        edges = np.union1d(self.edges, more) if len(more) else self.edges
        return replace(self, edges=edges) if edges.size > self.edges.size else self

    @cached_property
    def _inner_breaks(self) -> tuple[np.ndarray, np.ndarray]:
        """For each panel, the first of the breaks inside it and one past the last."""
        places = self.breaks.places
        return places.searchsorted(self.edges[:-1], "right"), places.searchsorted(self.edges[1:])

    @cached_property
    def _broken(self) -> np.ndarray:
        first, last = self._inner_breaks
        return last > first

    def _masses(self, by_panel: Array) -> Array:
        return by_panel @ _rule(self.order)[1] * self.widths

    def _through(
        self, density: Array, fractions: Array, combine: Callable[[Array, Array], Array]
    ) -> Array:
        """A polynomial in the logarithm or the density, whichever is smoother; or else lines."""
        nodes, _, to_terms = _rule(self.order)
        density = np.maximum(density, TINY)
        logs = np.log(density)
        curved = legendre.legvander(2 * fractions - 1, self.order - 1) @ to_terms.T
        fine = combine(logs, curved)
        if self.breaks.level:
            return np.exp(fine)
        direct, logged = (each[..., None] for each in self._last_terms(density, logs))
        straight = np.array([np.interp(fractions, nodes, each) for each in np.eye(self.order)]).T
        fine = np.exp(np.where(logged > UNRESOLVED, combine(logs, straight), fine))
        plain = (direct < logged) & (direct < UNRESOLVED**2)
        return np.where(plain, np.maximum(combine(density, curved), TINY), fine)

    def _last_terms(self, density: Array, logs: Array) -> tuple[Array, Array]:
        """The size of the last two: of the density, beside its mean, and of its logarithm."""
        _, shares, to_terms = _rule(self.order)
        direct, logged = (np.abs(each @ to_terms[:, -2:]) @ np.ones(2) for each in (density, logs))
        return direct / (density @ shares), logged


@lru_cache(maxsize=4)
def _rule(order: int) -> tuple[Array, Array, Array]:
    """Nodes and weights on (0, 1), and the matrix from values there to Legendre coefficients."""
    if order == 1:
        nodes, weights = np.zeros(1), np.full(1, 2.0)
    else:
        last = legendre.Legendre.basis(order - 1)
        nodes = np.concatenate([[-1], last.deriv().roots(), [1]])
        weights = 2 / (order * (order - 1) * last(nodes) ** 2)
    to_terms = np.asarray(np.linalg.inv(legendre.legvander(nodes, order - 1)).T)
    return (1 + nodes) / 2, weights / 2, to_terms
