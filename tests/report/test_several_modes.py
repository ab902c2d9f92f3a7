"""How several modes, a dearly bought limit, and a yes or no are quoted."""

import numpy as np
import pytest
from helpers import project

from bayesgui import solve
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.report.rounding import error_text, interval_text, modes_errors, modes_text
from bayesgui.report.statement import statement

# The place, sd and probability of each. The first is too slight to be a mode.
ALIASES = [(0.313, 4e-5, 0.008), (0.45565, 9e-5, 0.052), (0.8371, 3e-4, 0.17), (5.14, 0.014, 0.77)]


@pytest.fixture(scope="module")
def aliases():
    generator, count = np.random.default_rng(0), 2**15
    places, sds, shares = np.array(ALIASES).T
    chosen = generator.choice(4, count, p=shares)
    values = generator.normal(places[chosen], sds[chosen])
    return sampled_distribution(values, np.full(count, 1 / count), (0.1, 36), 2)


def test_modes_come_by_probability_and_each_to_its_own_width(aliases):
    quoted = [float(text) for text in modes_text(aliases).split(", ")]
    assert len(quoted) == 3
    for value, (place, sd, _) in zip(quoted, ALIASES[::-1], strict=False):
        assert value == pytest.approx(place, abs=0.6 * sd)
    assert "0" not in error_text(*modes_errors(aliases)).split(", ")


def test_no_piece_of_an_interval_joins_two_spikes(aliases):
    text = interval_text(aliases, aliases.shortest(0.9), "shortest", 0.9)
    pieces = [[float(end) for end in piece.split(" to ")] for piece in text.split(", ")]
    assert len(pieces) == 4
    for (low, high), (place, sd, _) in zip(pieces, ALIASES, strict=True):
        assert place - 5 * sd < low < place < high < place + 5 * sd


def test_more_draws_buy_a_limit_more_digits():
    question = project("s", {"s": {"min": 0}}, y=[8]).with_report(interval="upper")
    assert statement(solve(question, sampled=True), "s").headline == "s < 13.0"
    said = statement(solve(question.with_report(draws=100_000), sampled=True), "s")
    limit = said.headline.removeprefix("s < ")
    assert len(limit) > len("13.0")
    assert float(limit) == pytest.approx(12.9947, abs=0.011)  # of a gamma of shape 9


@pytest.mark.parametrize(("edge", "interval"), [(0.3, "0 or 1"), (2, "0"), (-2, "1")])
def test_a_yes_or_no_has_no_decimals_in_its_interval(edge, interval):
    derived = {"above": f"step(m - {edge})"}
    question = project("m", {"m": {}}, "gaussian", derived=derived, y=[0], error=[1])
    assert statement(solve(question, sampled=True), "above").interval == interval
