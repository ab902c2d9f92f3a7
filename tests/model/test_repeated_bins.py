"""Several scans of the same bins."""

import numpy as np
import pytest

from bayesgui import InputError, Project
from bayesgui.model.data.observations import observe

THIRDS = np.arange(-12, 13) / 3
DECADES = np.geomspace(1e-9, 1e6, 31)


def edges(x):
    model = {"expected": "B", "noise": "poisson", "integrate": True}
    data = {"values": {"x": x, "y": np.ones(len(x))}}
    columns = observe(Project(model=model, data=data, parameters={"B": {}})).columns
    return np.array([columns["low"], columns["high"]])


@pytest.mark.parametrize(
    ("x", "repeats"),
    [
        (THIRDS, [THIRDS]),
        (THIRDS, [THIRDS.astype(np.float32), THIRDS.round(3), THIRDS.round(5)]),
        (THIRDS, [np.cumsum(np.full(25, 1 / 3)) - 13 / 3]),
        (THIRDS + 1.7e9, [THIRDS + 1.7e9 + k * 2.4e-7 for k in range(12)]),
        (DECADES, [[float(f"{each:.4g}") for each in DECADES]]),
    ],
)
def test_each_repeat_has_the_bin_that_one_scan_would(x, repeats):
    every = np.concatenate([x, *repeats])
    order = np.random.default_rng(0).permutation(every.size)
    found, wanted = edges(every[order]), np.tile(edges(x), 1 + len(repeats))[:, order]
    assert (np.abs(found - wanted) < 2e-3 * (wanted[1] - wanted[0])).all()
    assert np.unique(found[0]).size == x.size


@pytest.mark.parametrize(
    "x",
    [DECADES, [1, 2, 3, 1000], [*range(1000, 1030), *range(10**6, 10**6 + 30)], 1e9 + THIRDS / 1e3],
)
def test_bins_that_are_merely_close_stay_apart(x):
    assert edges(x)[0, 1:] == pytest.approx(np.convolve(x, [0.5, 0.5], "valid"), rel=1e-15)


def test_one_x_repeated_has_no_bin():
    with pytest.raises(InputError, match="two or more different x"):
        edges([2.0, 2.0, 2.0])
