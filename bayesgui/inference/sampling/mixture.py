"""A mixture of Student's t distributions, fitted to weighted points and used to propose more."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from bayesgui.inference.sampling.lattice import picked
from bayesgui.model.formula.expression import Array, special

FREEDOM = 8  # degrees, or one more: tails heavier than a Gaussian's, to keep the weights bounded
NARROWING = 0.9  # a t is wider than its scale matrix, so that is set below the points' spread
DEAD = 1e-4  # a component with a smaller share is dropped
BONUS = 0.1  # shared evenly among the components, to keep a faint mode in sight
BLOCK = 30_000  # points times components in one array operation
_SCORES = np.linspace(-8.5, 8.5, 3401)  # normal scores, at which a t's radius is tabulated


@dataclass(frozen=True)
class Mixture:
    """shares (K,), means (K, d) and scale matrices (K, d, d)."""

    shares: Array
    means: Array
    scales: Array

    def draw(self, uniforms: Array) -> Array:
        """uniforms: (n, d + 1) or wider."""
        d = self.means.shape[1]
        chosen, spare = picked(self.shares, uniforms[:, 0])
        place = (special("ndtri")(spare) - _SCORES[0]) / (_SCORES[1] - _SCORES[0])
        radii, cell = _radii(self._freedom), place.astype(int)
        radius = radii[cell] + (place - cell) * (radii[cell + 1] - radii[cell])
        z = special("ndtri")(uniforms[:, 1 : d + 1]) * radius[:, None]
        order = np.argsort(chosen.astype(np.int16), kind="stable")
        ends = np.bincount(chosen, minlength=len(self.shares)).cumsum()
        for rows, mean, root in zip(
            np.split(order, ends[:-1]), self.means, self._roots, strict=True
        ):
            z[rows] = mean + z[rows] @ root.T
        return np.asarray(z)

    def log_density(self, points: Array) -> Array:
        *_, heights, top = self._whitening
        blocks = np.array_split(points, len(points) * len(self.shares) // BLOCK + 1)
        density: Array = np.concatenate([heights @ self._kernels(block) for block in blocks])
        return np.log(density) + top

    def only(self, columns: list[int]) -> "Mixture":
        """With the other coordinates integrated out, or nearly."""
        return Mixture(self.shares, self.means[:, columns], self.scales[:, columns][..., columns])

    def widened(self, factor: float) -> "Mixture":
        return Mixture(self.shares, self.means, self.scales * factor)

    def joined(self, other: "Mixture", share: float) -> "Mixture":
        shares = np.concatenate([(1 - share) * self.shares, share * other.shares])
        return Mixture(
            shares,
            np.concatenate([self.means, other.means]),
            np.concatenate([self.scales, other.scales]),
        )

    def pruned(self, most: int) -> "Mixture":
        kept = np.argsort(-self.shares)[:most]
        return Mixture(
            self.shares[kept] / self.shares[kept].sum(), self.means[kept], self.scales[kept]
        )

    def budded(self, points: Array, share: float) -> "Mixture":
        """With a component more at each of `points`, shaped as the one that is densest there."""
        parents = (self._kernels(points) * self._whitening[2][:, None]).argmax(axis=0)
        buds = Mixture(np.full(len(points), 1 / len(points)), points, self.scales[parents] / 2)
        return self.joined(buds, share)

    def refitted(self, points: Array, weights: Array, rounds: int) -> "Mixture":
        """By expectation and maximisation: Dempster, Laird and Rubin, J. R. Stat. Soc. B 39, 1
        (1977). A component with few points keeps some of its shape."""
        mixture, d = self, points.shape[1]
        for _ in range(rounds):
            owed = mixture._kernels(points) * mixture._whitening[2][:, None] + 1e-300
            owed *= weights / owed.sum(axis=0)
            alive = (shares := owed.sum(axis=1)) > DEAD
            owed, shares = owed[alive] / shares[alive, None], shares[alive]
            means = owed @ points
            offsets = np.ascontiguousarray(points.T) - means[..., None]
            spread = (offsets * owed[:, None]) @ offsets.swapaxes(1, 2)
            trust = 1 / (1 + (d + 1) * np.einsum("kn,kn->k", owed, owed))[:, None, None]
            scales = trust * NARROWING * spread + (1 - trust) * mixture.scales[alive]
            shares = shares + BONUS / len(shares)
            mixture = Mixture(shares / shares.sum(), means, scales)
        return mixture

    def _kernels(self, points: Array) -> Array:
        """(K, n): each component's density, over that at its own centre."""
        (count, d), (inverses, offsets, *_) = self.means.shape, self._whitening
        z = inverses @ points.T
        z -= offsets
        z = z.reshape(count, d, len(points))
        base = np.einsum("kin,kin->kn", z, z)
        base += self._freedom
        np.divide(self._freedom, base, out=base)
        # A whole power by squaring takes a fifth of the time of a log and an exp.
        kernels = base.copy()
        for digit in f"{(self._freedom + d) // 2:b}"[1:]:
            kernels *= kernels
            if digit == "1":
                kernels *= base
        return np.asarray(kernels)

    @property
    def _freedom(self) -> int:
        return FREEDOM + len(self.means.T) % 2

    @cached_property
    def _roots(self) -> Array:
        sd = np.sqrt(self.scales.diagonal(axis1=1, axis2=2))[..., None]
        correlations = self.scales / sd / sd.swapaxes(1, 2)
        least = np.linalg.eigvalsh(correlations).min(axis=1, initial=1)[:, None, None]
        jitter = (1e-13 - 2 * np.minimum(least, 0)) * np.eye(self.means.shape[1])
        return np.asarray(sd * np.linalg.cholesky(correlations + jitter), dtype=float)

    @cached_property
    def _whitening(self) -> tuple[Array, Array, Array, float]:
        """The maps to unit scale, and the components' heights over a common one, with its log."""
        (count, d), nu = self.means.shape, self._freedom
        inverses = np.linalg.inv(self._roots).astype(float)
        constant = math.lgamma((nu + d) / 2) - math.lgamma(nu / 2) - d / 2 * math.log(nu * math.pi)
        heights = np.log(self.shares) - np.log(self._roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        offsets, top = (inverses @ self.means[..., None]).reshape(count * d, 1), heights.max()
        return inverses.reshape(count * d, d), offsets, np.exp(heights - top), top + constant


@cache
def _radii(freedom: int) -> Array:
    tail = special("ndtr")(-np.abs(_SCORES))
    low, high = (special(name)(freedom / 2, tail) for name in ("gammaincinv", "gammainccinv"))
    return np.sqrt(freedom / 2 / np.where(_SCORES < 0, low, high))


def seeded(points: Array, count: int, generator: np.random.Generator) -> Mixture:
    """A first guess: `count` small copies of the whole cloud, on points drawn from it."""
    offsets = points - points.mean(axis=0)
    spread = offsets.T @ offsets / len(points)
    spread += np.diag(1e-12 * spread.diagonal() + 1e-200)
    means = points[generator.choice(len(points), count)]
    shrink = count ** (-2 / max(points.shape[1], 1)) / 2
    return Mixture(
        np.full(count, 1 / count), means, np.repeat(shrink * spread[None], count, axis=0)
    )


def log_sum(values: Array) -> Array:
    """Over the first axis."""
    if len(values) == 1:
        return np.asarray(values[0])
    top = np.maximum(values.max(axis=0), -1e300)
    return np.asarray(top + np.log(np.exp(np.maximum(values - top, -200)).sum(axis=0)))


def normalised(log_weights: Array) -> tuple[Array, float]:
    """The weights, summing to 1, and the log of their mean."""
    top = float(log_weights.max())
    weights = np.exp(np.maximum(log_weights - top, -600))
    return weights / weights.sum(), top + math.log(weights.mean())


def systematic(weights: Array, count: int, generator: np.random.Generator) -> np.ndarray:
    """`count` indices, each as often as its weight deserves.

    Kitagawa, J. Comput. Graph. Stat. 5, 1 (1996).
    """
    places = (np.arange(count) + generator.random()) / count
    return np.minimum(np.searchsorted(weights.cumsum(), places), weights.size - 1)
