"""A slice of benchmarks/survey, and proof that its checks can fail."""

import pytest

from benchmarks.survey.families import FAMILIES
from benchmarks.survey.table import failure_line
from benchmarks.survey.verdicts import Verdict, judge

CAP = 30  # CPU seconds: only so that a hang ends


@pytest.mark.parametrize("family", FAMILIES)
def test_a_problem_of_each_family_comes_out_right(family):
    outcome = judge(FAMILIES[family].draw(0), CAP)
    assert outcome.verdict == Verdict.RIGHT, failure_line(outcome)
