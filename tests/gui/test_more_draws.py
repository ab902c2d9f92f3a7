"""The Monte Carlo note of a sampled result, and its buttons."""

import pytest


def test_more_draws_is_offered_only_when_sampled_and_is_one_undo_step(user):
    panel = user.window.answer.result
    assert "MC" not in user.numbers
    assert not panel.note.isVisible()
    user.type("n0 value", "300")
    user.click("Free x0")
    user.click("Free w")
    before, effective = user.project, user.window.result.monte_carlo.effective_draws
    stated = float(user.numbers.splitlines()[0].partition("MC ")[2])
    assert stated == pytest.approx(user.window.result.marginals["A"].error, rel=0.25)
    user.click("More draws")
    assert user.project.report.draws == pytest.approx(4 * effective, rel=0.05)
    assert user.window.result.monte_carlo.effective_draws > 3.5 * effective
    user.command("Edit/Undo")
    assert user.project == before
    user.command("Edit/Redo")
    user.click("Reset draws")
    assert user.project == before
