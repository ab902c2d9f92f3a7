"""First guesses and bounds, taken from the data."""

import math
from contextlib import suppress

from bayesgui.inference.bounds.features import all_guessed, tidy
from bayesgui.inference.solve import solve
from bayesgui.model.equations import whole_mean
from bayesgui.model.errors import InputError
from bayesgui.model.formula.roles import role_of
from bayesgui.model.project import Project


def with_guesses(project: Project) -> Project:
    """The project with every parameter's `guess` worked out for its data."""
    if not any(parameter.guess for parameter in project.parameters.values()):
        return project
    return _refined(project.replace(parameters=all_guessed(project)))


def freed(project: Project, name: str) -> Project:
    """`name` set free. A position or a width gets guessed bounds, if it has none."""
    now = abs(project.parameters[name].value or 0)
    project = project.with_parameter(name, value=None)
    with suppress(InputError):
        parameter, role = project.parameters[name], role_of(name, whole_mean(project))
        if role not in ("position", "width"):
            return project
        low, high = "first", "last"
        if role == "width":
            low = f"min(step / 3, {now / 2:.3g})" if now else "step / 3"
            high = f"max(span / 3, {now * 2:.3g})"
        guess = {}
        if math.isinf(parameter.min) or (role == "width" and parameter.min == 0):
            guess["min"] = low
        if math.isinf(parameter.max):
            guess["max"] = high
        bounded = all_guessed(project.with_parameter(name, guess=guess))[name]
        bounded = bounded.replace(guess=parameter.guess | bounded.guess)
        return project.replace(parameters=project.parameters | {name: bounded})
    return project


def _refined(project: Project) -> Project:
    """Fixed values that were only guessed, moved to where they fit best."""
    rough = [
        n
        for n, p in project.parameters.items()
        if not (p.free or p.per) and {"value", "min"} <= p.guess.keys()
    ]
    loose = {n: project.parameters[n].replace(value=None, start=project.fixed[n]) for n in rough}
    if loose:
        with suppress(InputError):
            peak = solve(
                project.replace(parameters=project.parameters | loose), peak_only=True
            ).peak
            for name, value, sd in zip(peak.names, peak.point, peak.conditional_sd, strict=True):
                if name in loose and not peak.on_bound and math.isfinite(sd):
                    better = project.parameters[name].replace(value=tidy(value, 10 * sd))
                    project = project.replace(parameters=project.parameters | {name: better})
    return project
