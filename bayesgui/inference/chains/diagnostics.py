"""Whether chains have mixed: Vehtari, Gelman, Simpson, Carpenter and Bürkner, Bayesian Analysis 16,
667 (2021). Draws are (parameters, length, chains)."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from bayesgui.inference.control import checkpoint
from bayesgui.model.formula.expression import Array

TAILS = (0.05, 0.95)
AT_ONCE = 200_000  # numbers, so that the work stays in the cache
DIRECT_LAGS = 16  # beyond which a Fourier transform is quicker


def diagnosed(draws: Array) -> Array:
    """(3, parameters): split, rank-normalised R-hat, and the bulk and tail effective sizes."""
    found, at_once = [], max(AT_ONCE // draws[0].size, 1)
    for first in range(0, len(draws), at_once):
        checkpoint()
        halves = _split(draws[first : first + at_once])
        scores, medians = _scores(halves)
        r_hat = np.maximum(_r_hat(scores), _r_hat(_scores(np.abs(halves - medians))[0]))
        ends = (normal_scores(halves[0].size)[int(p * (halves[0].size - 1))] for p in TAILS)
        tail = np.minimum(*(_effective((scores <= end).astype(np.float32)) for end in ends))
        found.append([r_hat, _effective(scores), tail])
    return np.concatenate(found, axis=1, dtype=float)


@lru_cache(maxsize=4)
def normal_scores(count: int) -> np.ndarray:
    shares = (np.arange(count) + 5 / 8) / (count + 1 / 4)
    return np.array([*map(NormalDist().inv_cdf, shares.tolist())], dtype=np.float32)


def _split(draws: Array) -> Array:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]], axis=2)


def _scores(draws: Array) -> tuple[np.ndarray, Array]:
    """With the medians."""
    scores, medians = np.empty((len(draws), draws[0].size), dtype=np.float32), []
    for row, each in zip(scores, draws, strict=True):
        row[order := each.argsort(axis=None)] = normal_scores(row.size)
        medians.append(each.flat[order[row.size // 2]])
    return scores.reshape(draws.shape), np.reshape(medians, (-1, 1, 1))


def _variances(draws: np.ndarray) -> tuple[np.ndarray, Array, Array]:
    """The draws about their own chain's mean, the variance within chains, and that overall."""
    length = draws.shape[1]
    means = np.full(length, 1 / length, dtype=draws.dtype) @ draws
    flat = (draws - means[:, None]).reshape(len(draws), -1)
    within = np.vecdot(flat, flat).astype(float) / flat.shape[1]
    return flat, within * length / (length - 1), within + means.var(axis=1, ddof=1)


def _r_hat(draws: np.ndarray) -> Array:
    _, within, overall = _variances(draws)
    return np.asarray(np.sqrt(overall / np.maximum(within, 1e-30)))


def _effective(draws: np.ndarray) -> Array:
    """By Geyer's initial monotone sequence."""
    (_, length, chains), (flat, within, overall) = draws.shape, _variances(draws)
    size, lags = length * chains, min(DIRECT_LAGS, length - 2)

    def times(sums: Array, rows: np.ndarray | slice) -> tuple[Array, np.ndarray]:
        rho = 1 - (within[rows, None] - sums / size) / np.maximum(overall[rows, None], 1e-30)
        rho[:, 0] = 1
        pairs = rho[:, :-1:2] + rho[:, 1::2]
        going = np.logical_and.accumulate(pairs > 0, axis=1)
        last = rho[np.arange(len(rho)), np.minimum(2 * going.sum(axis=1), rho.shape[1] - 1)]
        total = (np.minimum.accumulate(pairs, axis=1) * going).sum(axis=1)
        return 2 * total - 1 + np.maximum(last, 0), going[:, -1]

    sums = [np.vecdot(flat[:, k * chains :], flat[:, : size - k * chains]) for k in range(lags)]
    time, slow = times(np.array(sums, dtype=float).T, slice(None))
    if slow.any():
        spectrum = np.fft.rfft(flat[slow].reshape(-1, length, chains), 2 * length, axis=1)
        power = np.vecdot(spectrum, spectrum).real
        time[slow] = times(np.fft.irfft(power)[:, : length - 2], slow)[0]
    return np.asarray(size / np.maximum(time, 1 / math.log10(size)))
