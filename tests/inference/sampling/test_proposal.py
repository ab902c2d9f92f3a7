"""Each kind of proposal must state the density that it draws from, or the weights are biased."""

import numpy as np
import pytest
from helpers import project

from bayesgui import solve
from bayesgui.inference.sampling import sampler

X = np.random.default_rng(0).uniform(0, 6, 14)
NOISE = np.random.default_rng(1).normal(0, 1, 14)
TURN = {"min": 0, "max": 2 * np.pi}
FAINT = {
    "an amplitude against its bound": (
        "b + A * exp(-(x - m)^2)",
        {"b": {"min": -3, "max": 3}, "A": {"min": 0, "max": 2}, "m": {"min": 0, "max": 6}},
    ),
    "a wave near zero": (
        "K * sin(w * x + phi)",
        {"K": {"min": 0, "max": 4}, "w": {"min": 1, "max": 6}, "phi": TURN},
    ),
    "a wave that can be written in several ways": (
        "K * cos(2 * pi * (x - t) / P)",
        {"K": {"min": -3, "max": 4}, "t": {"min": 0, "max": 4}, "P": {"min": 1.5, "max": 3}},
    ),
}


@pytest.mark.parametrize("tempered", [False, True])
@pytest.mark.parametrize("name", FAINT)
def test_a_faint_signal_has_the_evidence_of_a_plain_grid(name, tempered, monkeypatch):
    formula, free = FAINT[name]
    if tempered:
        monkeypatch.setattr(sampler, "GOOD", 0.9)
        monkeypatch.setattr(sampler, "ROUNDS", 1)
    result = solve(project(formula, free, "gaussian", width=1, x=X, y=NOISE), sampled=True)
    middles = (np.arange(100) + 0.5) / 100
    axes = np.ix_(*(each["min"] + (each["max"] - each["min"]) * middles for each in free.values()))
    names = vars(np) | dict(zip(free, axes, strict=True))
    means = (eval(formula.replace("^", "**"), names | {"x": x}) for x in X)
    likelihood = np.exp(-sum((y - mean) ** 2 for y, mean in zip(NOISE, means, strict=True)) / 2)
    evidence = np.log(likelihood.mean()) - 7 * np.log(2 * np.pi)
    assert result.log_evidence == pytest.approx(evidence, abs=0.012)
    for axis, found in zip(axes, result.marginals.values(), strict=True):
        mean = (axis * likelihood).sum() / likelihood.sum()
        assert found.mean == pytest.approx(mean, abs=0.02 * found.sd)
