"""A slice of benchmarks/survey, and proof that its checks can fail."""

from dataclasses import replace

import numpy as np
import pytest

from bayesgui import InputError, load, solve
from bayesgui.inference.result import Doubt
from benchmarks.survey import verdicts
from benchmarks.survey.__main__ import main
from benchmarks.survey.families import FAMILIES
from benchmarks.survey.scatter import Repeats, faults, scatters
from benchmarks.survey.table import failure_line, uneven_ranks
from benchmarks.survey.verdicts import Outcome, Verdict, judge

CAP = 30  # CPU seconds: only so that a hang ends
LINE = FAMILIES["straight"].draw(0)


@pytest.mark.parametrize("family", [*FAMILIES][::2])
def test_a_slice_of_the_survey_comes_out_right(family):
    outcome = judge(FAMILIES[family].draw(0), CAP)
    assert outcome.verdict == Verdict.RIGHT, failure_line(outcome)


def plant(monkeypatch, fault, when=lambda project: True):
    def faulty(project):
        return fault(solve(project)) if when(project) else solve(project)

    monkeypatch.setattr(verdicts, "solve", faulty)


def moved(result, sds):
    marginals = {n: replace(m, x=m.x + sds * m.sd) for n, m in result.marginals.items()}
    return replace(result, marginals=marginals)


def off_the_peak(result):
    peak = result.peak
    return replace(result, peak=replace(peak, point=peak.point + 6 * peak.marginal_sd))


def doubted(result):
    return replace(moved(result, 9), doubts=(Doubt("not-converged", "Rough."),))


def refused(result):
    raise InputError("no.")


@pytest.mark.parametrize(
    ("fault", "verdict", "reason"),
    [
        (off_the_peak, Verdict.WRONG, "below the truth"),
        (lambda result: moved(result, 9), Verdict.WRONG, "below it"),
        (lambda result: moved(result, -9), Verdict.WRONG, "above it"),
        (lambda result: replace(result, log_mass=np.nan), Verdict.WRONG, "no ln Z"),
        (doubted, Verdict.NOT_CONVERGED, "below it"),
        (refused, Verdict.REFUSED, "no."),
        (lambda result: 1 / 0, Verdict.CRASHED, "ZeroDivisionError"),
    ],
)
def test_a_planted_fault_gets_its_verdict(monkeypatch, fault, verdict, reason):
    plant(monkeypatch, fault)
    outcome = judge(LINE, CAP)
    assert outcome.verdict == verdict
    assert reason in outcome.reason


def test_a_solve_beyond_the_cap_is_cancelled():
    assert judge(FAMILIES["hierarchy-4"].draw(0), cap=-1).verdict == Verdict.TIMED_OUT


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda result: moved(result, 0.2), "point of m"),
        (lambda result: replace(result, log_mass=result.log_mass - np.log(2)), "ln Z moves"),
    ],
)
def test_solving_again_finds_what_one_rank_cannot(monkeypatch, fault, reason):
    assert judge(LINE, CAP, again=True).verdict == Verdict.RIGHT
    plant(monkeypatch, fault, when=lambda project: project.parameters["m"].start is None)
    assert judge(LINE, CAP).verdict == Verdict.RIGHT
    outcome = judge(LINE, CAP, again=True)
    assert outcome.verdict == Verdict.WRONG
    assert reason in outcome.reason


def test_ranks_are_uniform_until_a_bias_is_planted(monkeypatch):
    problems = [FAMILIES["lifetime"].draw(seed) for seed in range(40)]
    assert not uneven_ranks([judge(each, CAP) for each in problems])
    plant(monkeypatch, lambda result: moved(result, 1))
    assert uneven_ranks([judge(each, CAP) for each in problems]).keys() == {"lifetime t", "all"}


def test_many_tests_of_uniformity_raise_no_false_alarm():
    ranks = np.random.default_rng(0).uniform(size=(300, 20))
    outcomes = [
        Outcome(f"family-{family}", seed, Verdict.RIGHT, 0, ranks={"a": rank, "b": rank})
        for (family, seed), rank in np.ndenumerate(ranks)
    ]
    assert not uneven_ranks(outcomes)


@pytest.mark.parametrize(("stated", "found"), [(1, 0), (0.25, 1), (0, 1)])
def test_an_understated_error_is_found(stated, found):
    runs = [{("a", "upper"): (value, stated)} for value in np.random.default_rng(0).normal(size=20)]
    assert len([*faults([Repeats("line 0", [*scatters(runs)])])]) == found


def test_the_scatter_of_a_sampled_problem_is_as_stated(capsys):
    assert main(["--families", "student-curve", "--scatter", "8"]) == 0
    assert "1 sampled problems of 1" in capsys.readouterr().out


def test_a_failure_is_listed_and_saved_with_its_truth(monkeypatch, tmp_path, capsys):
    arguments = ["--families", "straight", "--seed", "3", "--save", str(tmp_path)]
    assert main(arguments) == 0
    assert not [*tmp_path.iterdir()]
    plant(monkeypatch, off_the_peak)
    assert main(arguments) == 1
    assert "straight 3: silently wrong" in capsys.readouterr().out
    problem, path = FAMILIES["straight"].draw(3), tmp_path / "straight-3.toml"
    assert f"# Truth: m = {problem.truth['m']!r}" in path.read_text("utf-8")
    assert solve(load(path)).to_dict() == solve(problem.project).to_dict()
