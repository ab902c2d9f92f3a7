"""A whole solve, beside a numba loop on two threads that only fills a 512 x 512 grid."""

import math

import numba
import numpy as np
from common import peak, report, seconds

from bayesgui import Project, solve

numba.set_num_threads(2)
TARGETS = {15: 2, 1024: 50, 16384: 100}


@numba.njit(parallel=True, fastmath=True)
def fill_peak(a, b, x, y):
    shape, grid = np.exp(-(x**2) / (2 * 2.12**2)), np.empty((a.size, b.size))
    for i in numba.prange(a.size):
        for j in range(b.size):
            total = 0.0
            for k in range(x.size):
                mean = 33.3 * (a[i] * shape[k] + b[j])
                total += y[k] * math.log(mean) - mean
            grid[i, j] = total
    return grid


@numba.njit(parallel=True, fastmath=True)
def fill_decay(a, tau, x, y):
    grid = np.empty((a.size, tau.size))
    for j in numba.prange(tau.size):
        shape = np.exp(-x / tau[j])
        for i in range(a.size):
            total = 0.0
            for k in range(x.size):
                mean = a[i] * shape[k] + 5
                total += y[k] * math.log(mean) - mean
            grid[i, j] = total
    return grid


@numba.njit(parallel=True, fastmath=True)
def fill_lorentzian(x0, w, x, y):
    grid = np.empty((x0.size, w.size))
    for i in numba.prange(x0.size):
        for j in range(w.size):
            total = 0.0
            for k in range(x.size):
                mean = 80 / (1 + ((x[k] - x0[i]) / w[j]) ** 2) + 10
                total += y[k] * math.log(mean) - mean
            grid[i, j] = total
    return grid


def counts(formula, parameters, x, mean):
    values = {"x": x, "y": np.random.default_rng(1).poisson(mean)}
    model = {"expected": formula, "noise": "poisson"}
    return Project(model=model, data={"values": values}, parameters=parameters)


def decay(bins):
    x, free = np.linspace(0, 10, bins), {"A": {"min": 0}, "tau": {"min": 0, "max": 100}}
    return counts("A * exp(-x / tau) + 5", free, x, 80 * np.exp(-x / 3) + 5)


def lorentzian(bins):
    x, free = np.linspace(-7, 7, bins), {"x0": {"min": -7, "max": 7}, "w": {"min": 0.1, "max": 9}}
    return counts("80 / (1 + ((x - x0) / w)^2) + 10", free, x, 80 / (1 + ((x - 1) / 2) ** 2) + 10)


for make, fill in ((peak, fill_peak), (decay, fill_decay), (lorentzian, fill_lorentzian)):
    for bins, target in TARGETS.items():
        project = make(bins)
        ours = seconds(lambda project=project: solve(project).to_dict())
        axes = [np.linspace(*each.extent(), 513)[1:] for each in solve(project).marginals.values()]
        arguments = (*axes, project.data.values["x"], project.data.values["y"])
        peer = seconds(lambda fill=fill, arguments=arguments: fill(*arguments), least=1)
        report(f"{make.__name__}, {bins} bins", ours, peer, target)
