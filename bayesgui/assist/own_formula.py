"""What the program chose for a template goes with it, when the user writes a formula instead."""

from contextlib import suppress

from bayesgui.assist.guess import with_guesses
from bayesgui.assist.templates import gallery, strongest_span, template, with_range
from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.editing import model_text
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project


class TemplateChoices:
    """Follows the edits of a formula. The choices are "binned", and the range about a line."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._template: Project | None = None  # as it last stood whole
        self._span: Span | None = None  # that was taken away
        self.binned_by_hand = False

    def followed(self, old: Project, new: Project) -> Project:
        """`new` is `old` with another formula."""
        if old.data.simulation or old.data.events:  # events need both, whatever the formula
            return new
        if _is_binned_template(old):
            self._template, self._span = old, None
        if not (last := self._template):
            return new
        with suppress(InputError):  # solving will explain it
            if _resembles(old, last) and not _resembles(new, last):
                return self._without(new)
            if _shares_a_line(new, last) and not _shares_a_line(old, last):
                return self._restored(new, last)
            if any(p.guess for name, p in new.parameters.items() if name not in old.parameters):
                return with_guesses(new)  # its bounds may be those for the former range
        return new

    def _without(self, project: Project) -> Project:
        if not self.binned_by_hand:
            project = project.with_model(integrate=False)
        if project.data.range and project.data.range == _chosen_span(project):
            self._span = project.data.range
            return with_range(project, None)
        return project

    def _restored(self, project: Project, last: Project) -> Project:
        """As when the template is cut and pasted back."""
        if not self.binned_by_hand:
            project = project.with_model(integrate=last.model.integrate)
        span, self._span = self._span, None
        return with_range(project, span) if span and not project.data.range else project


def _chosen_span(project: Project) -> Span:
    return strongest_span(project.with_data(range=None, exclude=(), rebin=1))


def _is_binned_template(project: Project) -> bool:
    def shape(each: Project) -> object:
        return each.model.expected, {**each.model.where, "background": ""}

    known = map(template, gallery())
    return any(each.model.integrate and shape(each) == shape(project) for each in known)


def _shares_a_line(project: Project, other: Project) -> bool:
    return bool(set(model_text(project).splitlines()) & set(model_text(other).splitlines()))


def _resembles(project: Project, other: Project) -> bool:
    shared = project.parameters.keys() & other.parameters.keys()
    return _shares_a_line(project, other) or 2 * len(shared) > len(other.parameters)
