"""Timing, problems and the table that every benchmark prints."""

import statistics
import time

import numpy as np

from bayesgui import Project

PEAK = "n0 * (A * exp(-(x - x0)^2 / (2 * w^2)) + B)"


def seconds(action, budget=1.5, least=3):
    """The median time of `action`, after one call to warm up."""
    action()
    times, end = [], time.perf_counter() + budget
    while len(times) < least or time.perf_counter() < end:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(name, ours, peer=None, target=None):
    line = f"{name:<52}{1e3 * ours:>9.1f} ms"
    if peer is not None:
        line += f"{1e3 * peer:>11.1f} ms{peer / ours:>8.1f}x"
    if target is not None:
        met = peer / ours >= target if peer is not None else 1 / ours >= target
        line += (
            f"   {'meets' if met else 'MISSES'} {target}{'x' if peer is not None else ' a second'}"
        )
    print(line, flush=True)


def peak(bins, **parameters):
    x = np.linspace(-7, 7, bins)
    y = np.random.default_rng(bins).poisson(33.3 * (np.exp(-(x**2) / (2 * 2.12**2)) + 2))
    return Project(
        model={"expected": PEAK, "noise": "poisson"},
        data={"values": {"x": x, "y": y}},
        parameters={"A": {"min": 0}, "B": {"min": 0}, "n0": 33.3, "x0": 0, "w": 2.12} | parameters,
    )
