"""R-hat and the effective sizes, on chains whose memory is known."""

import numpy as np
import pytest
from scipy import signal

from bayesgui.inference.chains.diagnostics import diagnosed
from bayesgui.inference.chains.verdict import mixing_doubts
from bayesgui.inference.posterior import Diagnostics, Worst


def autoregressive(memory, parameters=8, length=400):
    noise = np.random.default_rng(0).normal(size=(parameters, length + 100, 64))
    return signal.lfilter([1], [1, -memory], noise, axis=1)[:, 100:]


def doubts(draws, divergences=0):
    r_hat, bulk, tail = diagnosed(draws)
    worst = (Worst(value, "a") for value in (r_hat.max(), bulk.min(), tail.min()))
    return [d.text for d in mixing_doubts(Diagnostics(64, *worst, divergences), draws[0].size)]


@pytest.mark.parametrize("memory", [-0.3, 0, 0.5, 0.9])
def test_effective_size_of_an_autoregression(memory):
    draws = autoregressive(memory, parameters=2, length=3000)
    found = diagnosed(np.exp(3 * draws))[1].mean()
    assert found == pytest.approx(draws[0].size * (1 - memory) / (1 + memory), rel=0.08)


def test_no_false_alarm_among_many_parameters():
    assert not doubts(autoregressive(0.3, parameters=1000, length=64))


@pytest.mark.parametrize("fault", ["shifted", "narrower", "drifting"])
def test_chains_that_disagree(fault):
    draws = autoregressive(0.2)
    if fault == "shifted":
        draws[3, :, :4] += 2
    elif fault == "narrower":
        draws[3, :, :32] /= 2
    else:
        draws[3] += np.linspace(0, 2, 400)[:, None]
    assert "disagree" in doubts(draws)[0]


def test_divergences_are_named():
    assert "5% of its moves diverged" in doubts(autoregressive(0), 1280)[0]
