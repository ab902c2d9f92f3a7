"""A Gaussian that resembles the posterior. Its covariance is the chains' metric."""

import numpy as np

from bayesgui.model.formula.expression import Array
from bayesgui.model.laws.gaussian import LOG_ROOT_TWO_PI

MOST_DENSE = 160  # parameters. With more, directions that a diagonal gets nearly right are left out
NEARLY = 0.3  # in the log of a variance
NOISE, MOST_NOISE = 1.9, 0.8  # the edge of a random matrix's eigenvalues, and a cap on it
MEMORY = 20  # draws for which the previous Gaussian counts
LEAST_EIGENVALUE = 1e-14


class Gaussian:
    """`covariance` is R Rᵀ, where R is a diagonal times the identity plus a matrix of low rank."""

    def __init__(
        self, mean: Array, covariance: Array, precision: Array, noise: float = 0.0
    ) -> None:
        """`noise` is how far chance alone may have moved the log of an eigenvalue."""
        self.mean, d = mean, mean.size
        self._scale = (covariance.diagonal() / precision.diagonal()) ** 0.25
        values, vectors = np.linalg.eigh(covariance / self._scale / self._scale[:, None])
        values = np.maximum(values, LEAST_EIGENVALUE)
        kept = np.abs(np.log(values / (usual := np.median(values)))) > max(NEARLY, noise)
        self._is_dense = d <= MOST_DENSE or kept.sum() > d / 2
        if not self._is_dense:
            self._scale = self._scale * np.sqrt(usual)
            values, vectors = values[kept] / usual, vectors[:, kept]
        self._vectors, self._roots = vectors, np.sqrt(values)
        self.log_volume = (
            np.log(self._scale).sum() + np.log(self._roots).sum() + d * LOG_ROOT_TWO_PI
        )
        self._left = vectors * (self._roots - (not self._is_dense))
        self._right = vectors.T * self._scale
        if self._is_dense:
            self._right = self._left @ self._right
        root = self.coloured(np.eye(d))
        self.covariance, self.sd = root.T @ root, np.sqrt(np.vecdot(root.T, root.T))

    def coloured(self, white: Array) -> Array:
        """Steps from steps of unit covariance."""
        if self._is_dense:
            return np.asarray(white @ self._right)
        return np.asarray(white * self._scale + (white @ self._left) @ self._right)

    def forces(self, gradient: Array) -> Array:
        """The gradient with respect to steps of unit covariance."""
        if self._is_dense:
            return np.asarray(gradient @ self._right.T)
        return np.asarray(gradient * self._scale + (gradient @ self._right.T) @ self._left.T)

    def whitened(self, steps: Array) -> Array:
        return self._undone(steps / self._scale)

    def draws(self, count: int, generator: np.random.Generator, spread: float = 1.0) -> Array:
        return self.mean + spread * self.coloured(generator.normal(size=(count, self.mean.size)))

    def log_density(self, z: Array) -> Array:
        white = self.whitened(z - self.mean)
        return np.asarray(-np.vecdot(white, white) / 2 - self.log_volume)

    def __call__(self, z: Array) -> tuple[Array, Array]:
        """The log density and its gradient."""
        white = self.whitened(z - self.mean)
        return -np.vecdot(white, white) / 2 - self.log_volume, self._undone(white) / -self._scale

    def learnt(self, z: Array, gradients: Array) -> "Gaussian":
        """The geometric mean of the draws' covariance and the inverse of the gradients'.

        For a Gaussian posterior that is exact from any d + 1 points, however they are spread.
        """
        steps, unit = (z - z.mean(axis=0)) / self.sd, self.whitened(np.diag(self.sd))
        slopes = (gradients - gradients.mean(axis=0)) * self.sd
        spread = steps.T @ steps + MEMORY * self.covariance / self.sd / self.sd[:, None]
        sharpness = slopes.T @ slopes + MEMORY * unit @ unit.T
        # Where the density has cliffs, the gradients alone would make it seem far too broad.
        least = len(z) ** 2 / spread.diagonal() / 2
        np.fill_diagonal(sharpness, np.maximum(sharpness.diagonal(), least))
        try:
            lower = np.linalg.cholesky(sharpness)
            values, vectors = np.linalg.eigh(lower.T @ spread @ lower)
            quarter = np.maximum(values, LEAST_EIGENVALUE * values[-1]) ** 0.25
            root = np.linalg.solve(lower.T, vectors * quarter) * self.sd[:, None]
            inverse = lower @ (vectors / quarter) / self.sd[:, None]
            covariance = root @ root.T
            # The mean gradient is zero, so what is left of it tells the error of the mean.
            mean = z.mean(axis=0) + covariance @ gradients.mean(axis=0)
            if not (np.abs(mean - z.mean(axis=0)) < self.sd).all():
                mean = z.mean(axis=0)
            white = (steps * self.sd) @ inverse
            misfit = np.linalg.norm(white + (slopes / self.sd) @ root) / np.linalg.norm(white)
            noise = min(NOISE * misfit * np.sqrt(mean.size / len(z)), MOST_NOISE)
            found = Gaussian(mean, covariance, inverse @ inverse.T, noise)
        except np.linalg.LinAlgError:
            return self
        return found if np.isfinite(found.sd).all() else self

    def _undone(self, x: Array) -> Array:
        return np.asarray(x + ((x @ self._vectors) * (1 / self._roots - 1)) @ self._vectors.T)
