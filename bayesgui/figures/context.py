"""What a view has to work with."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from bayesgui.figures.figure import Axis, drawable
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Span
from bayesgui.inference.summaries.modes import Mode, Modes
from bayesgui.model.datasets import focus_of
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.problem import term_of
from bayesgui.model.project import Project
from bayesgui.model.terms.term import Term
from bayesgui.report.outline import outline
from bayesgui.report.statement import parameter_named, unit_of

Refusal = InputError | ImproperPosteriorError
T = TypeVar("T")


@dataclass
class ViewContext:
    project: Project
    outcome: Result | Refusal
    pinned: Sequence[Result] = ()
    dragging: bool = False
    # The ranges of the picture before this one, and of this one.
    held: Mapping[str, Span] = field(default_factory=dict)
    ranges: dict[str, Span] = field(default_factory=dict)
    # Lasts for as long as only the view changes.
    memory: dict[object, object] = field(default_factory=dict)
    # Lasts across results, for what stays on screen until its successor is ready.
    carried: dict[str, Any] = field(default_factory=dict)
    # What the page's study has found so far, and how far it has come. A page solves nothing.
    findings: Any = None
    progress: float = 1.0
    # Whether the page can show one mode, or the terms in order, in place of the whole.
    by_mode: bool = False

    @property
    def modes(self) -> Modes | None:
        """None where only the whole posterior can be shown."""
        shown = self.by_mode and not self.project.view.algorithm
        return self.outcome.modes if shown and isinstance(self.outcome, Result) else None

    @property
    def mode(self) -> Mode | None:
        """The one that is chosen."""
        listed, rank = self.modes.listed if self.modes else [], self.project.view.mode
        return listed[rank - 1] if 0 < rank <= len(listed) else None

    @property
    def is_folded(self) -> bool:
        """Whether terms are shown in order, and phases in one piece."""
        return bool(
            self.modes and self.modes.symmetries and (self.mode or self.project.view.ordered)
        )

    @property
    def is_whole(self) -> bool:
        return not (self.mode or self.is_folded)

    @property
    def marked_modes(self) -> list[Mode]:
        """Those to point out, since they may be too narrow to see."""
        modes = self.modes
        fitting = modes and not self.mode and self.is_folded == bool(modes.symmetries)
        return modes.listed if modes and fitting else []

    @property
    def is_scattered(self) -> bool:
        """Whether several modes are in view, or several copies of one."""
        return bool(self.marked_modes or (self.modes and self.modes.symmetries and self.is_whole))

    @property
    def fitted_mode(self) -> Mode | None:
        """That whose curve is drawn, since a band across several describes none of them."""
        if self.mode or not (self.modes and self.modes.listed):
            return self.mode
        first = self.modes.listed[0]
        return first if first.probability > self.modes.elsewhere else None

    @property
    def fit(self) -> Result:
        """For curves, bands and residuals."""
        return self.fitted_mode.fit if self.fitted_mode else self.result

    @property
    def result(self) -> Result:
        """What is shown."""
        if self.mode:
            return self.mode.result
        if self.modes and self.is_folded:
            return self.modes.in_order
        if not isinstance(self.outcome, Result):
            raise self.outcome.with_traceback(None)
        return self.outcome

    @property
    def pair(self) -> tuple[str, str]:
        return pair_of(self.project, self.modes)

    @property
    def quantity(self) -> str:
        return quantity_of(self.project)

    def term(self, name: str | None = None) -> Term:
        """A data set's, even if it is switched off. By default, the one that the panels edit."""
        name = focus_of(self.project) if name is None else name
        terms = self.outcome.target.problem.terms if isinstance(self.outcome, Result) else ()
        found = next((term for term in terms if term.name == name), None)
        return found or self.remember(("term", name), lambda: term_of(self.project, name))

    def shows(self, feature: str) -> bool:
        return feature in self.project.view.show

    def truth(self, name: str) -> float | None:
        simulation = self.project.all_data[focus_of(self.project)].simulation
        truth = simulation.truth if simulation and self.shows("truth") else {}
        if self.modes and self.is_folded and truth.keys() >= set(names := self.result.peak.names):
            folded = self.modes.symmetries.fold(np.array([[truth[each] for each in names]]))
            truth = truth | dict(zip(names, folded[0].tolist(), strict=True))
        return truth.get(name)

    def remember_shown(self, key: object, compute: Callable[[], T]) -> T:
        """For what differs from one mode to another."""
        return self.remember((key, self.mode, self.is_folded, self.fitted_mode), compute)

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        if key not in self.memory:
            self.memory[key] = compute()
        return self.memory[key]  # type: ignore[return-value]

    def axis(self, name: str, *also: float | None, extent: Span | None = None) -> Axis:
        """For a parameter or derived quantity. Takes in the truth, pinned results, and `also`."""
        ends = [*(extent or self.result.marginals[name].extent())]
        for pin in self.pinned:
            ends += pin.marginals[name].extent() if name in pin.marginals else ()
        low, high = min(ends), max(ends)
        if places := [m.estimates[name][0] for m in self.marked_modes if name in m.estimates]:
            first, last = padded((min(places), max(places)), share=0.1)
            bounds = self.result.marginals[name].bounds
            low, high = min(low, max(first, bounds[0])), max(high, min(last, bounds[1]))
        for value in (self.truth(name), *also):
            if value is not None and math.isfinite(value) and not low <= value <= high:
                low, high = padded((min(low, value), max(high, value)), value < low, value > high)
        return named_axis(self.project, name, self.frame(name, (low, high)), name)

    def frame(self, key: str, wanted: Span) -> Span:
        """The range to draw. It holds still during a drag, for as long as the subject is in it."""
        if key not in self.ranges:
            self.ranges[key] = self._choose(key, wanted)
        return self.ranges[key]

    def _stretched(self, key: str, fixed: Span, wanted: Span) -> Span:
        """A range that a lesson set gives way if a slider takes the subject out of it."""
        ranges = (step.set.get("view", {}).get("ranges") or {} for step in self.project.steps)
        margin = (fixed[1] - fixed[0]) / 4
        leaving = wanted[0] > fixed[0] + margin or wanted[1] < fixed[1] - margin
        if leaving and any(each.get(key) == list(fixed) for each in ranges):
            return min(fixed[0], wanted[0]), max(fixed[1], wanted[1])
        return fixed

    def _choose(self, key: str, wanted: Span) -> Span:
        fixed = self.project.view.ranges.get(key)
        if fixed and -math.inf < fixed[0] < fixed[1] < math.inf:
            return self._stretched(key, fixed, drawable(wanted))
        low, high = drawable(wanted)
        if key not in self.held:
            return low, high
        (first, last), width = self.held[key], high - low
        slack = (0.2 if self.dragging else 0.03) * width
        if first <= low + slack and high - slack <= last:
            return (first, last) if self.dragging or width > 0.85 * (last - first) else (low, high)
        if self.dragging and low < last and first < high:
            return padded(
                (min(low, first), max(high, last)), low < first and low != 0, high > last, 0.3
            )
        return low, high


def named_axis(project: Project, name: str, span: Span, key: str) -> Axis:
    """Titled with the quantity's label, symbol and unit."""
    symbol, parameter = symbol_of(name), parameter_named(project, name)
    label = parameter.label.strip(" ,") if parameter else ""
    if label in ("", name, symbol):
        title = symbol
    elif label.startswith("of "):
        title = f"{symbol} {label}"
    else:
        title = f"{label}{',' * (' ' in label)} {symbol}"
    return Axis(with_unit(title, project, name), span, key, brief=with_unit(symbol, project, name))


def with_unit(title: str, project: Project, name: str) -> str:
    return f"{title} ({unit})" if (unit := unit_of(project, name)) else title


def padded(span: Span, below: bool = True, above: bool = True, share: float = 0.06) -> Span:
    room = share * (span[1] - span[0])
    return span[0] - room * below, span[1] + room * above


def pair_of(project: Project, modes: Modes | None = None) -> tuple[str, str]:
    """Of the joint plot: those chosen, or those that tell `modes` apart. Needs two parameters."""
    free = outline(project).parameters
    telling = modes.telling if modes and modes.listed and len(free) > 2 else []
    wanted = [name for name in (*project.view.pair, *telling) if name in free]
    first, second, *_ = dict.fromkeys(wanted + free)
    return first, second


def quantity_of(project: Project) -> str:
    return _chosen(project, outline(project).quantities)


def parameter_of(project: Project) -> str:
    """The chosen quantity if it is a free scalar, else the first of those."""
    return _chosen(project, outline(project).free_scalars)


def _chosen(project: Project, names: list[str]) -> str:
    return project.view.quantity if project.view.quantity in names else next(iter(names), "")
