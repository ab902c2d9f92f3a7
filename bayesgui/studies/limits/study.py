"""All that the Limits page shows: the limits at once, and then what repeats would give."""

from dataclasses import dataclass

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.model.formula.expression import Array
from bayesgui.studies.family import Interim, Memory, Study
from bayesgui.studies.limits.comparison import Comparison, compare
from bayesgui.studies.limits.repeats import Repeats

SIGNALS = 241  # enough to resolve the teeth of a coverage curve
PAST_THE_LIMIT = 1.4  # how far the signals reach, over the Bayesian limit


@dataclass(frozen=True)
class Repeated:
    expected: dict[str, float]
    signals: Array
    coverage: dict[str, Array]


@dataclass
class Limits:
    comparison: Comparison
    repeated: Repeated | None = None


def limits_study(result: Result, memory: Memory) -> Study[Limits]:
    # The audit may replace a project's first posterior.
    label = "limits", result.posterior
    known = memory.recall(label, result.project, lambda: Limits(compare(result)))
    if known.repeated is None:
        yield Interim(Limits(known.comparison), 0.5)
        repeats = Repeats(result.project)
        signals = np.linspace(0, PAST_THE_LIMIT * known.comparison.bayesian["all"], SIGNALS)
        known.repeated = Repeated(repeats.expected(), signals, repeats.coverage(signals))
    yield Interim(known)
