"""First guesses and bounds, taken from the data."""

import math
from contextlib import suppress

import numpy as np

from bayesgui.inference.solve import solve
from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError, blame
from bayesgui.model.expression import Array, names_in
from bayesgui.model.formula import parse
from bayesgui.model.observations import selected_columns
from bayesgui.model.program import evaluate
from bayesgui.model.project import Project
from bayesgui.model.roles import role_of


def features(project: Project) -> dict[str, float]:
    """The names that a parameter's `guess` can use. They describe the selected data."""
    columns = selected_columns(project)
    if not columns["y"].size:
        raise InputError("there are no data to take a guess from.", "data")
    order = np.argsort(columns["x"])
    x, y = columns["x"][order], columns["y"][order]
    span = float(x[-1] - x[0]) or 1.0
    step = span / max(x.size - 1, 1)
    place, width = _strongest_line(y)
    background = float(np.quantile(y, 0.3))
    return {
        "pi": math.pi,
        "first": float(x[0]),
        "last": float(x[-1]),
        "span": span,
        "step": step,
        "centre": float(x[place]),
        "width": width * step,
        "background": background,
        "height": max(float(y[place]) - background, float(y.std()), 0),
        "lowest": float(y.min()),
        "highest": float(y.max()),
        "mean": float(y.mean()),
        "scatter": float(y.std()) or abs(float(y[0])) or 1.0,
        "total": float(y.sum()),
    }


def with_guesses(project: Project) -> Project:
    """The project with every parameter's `guess` worked out for its data."""
    if not any(parameter.guess for parameter in project.parameters.values()):
        return project
    known, parameters = features(project), {}
    for name, parameter in project.parameters.items():
        changes = {}
        for key, text in parameter.guess.items():
            with blame(f"parameters.{name}.guess.{key}"):
                for unknown in sorted(set(names_in(parse(text))) - known.keys()):
                    raise InputError(f"'{unknown}' is not one of {', '.join(known)}.")
                value = float(evaluate(parse(text), known))
                position = role_of(name, equations(project).mean) == "position"
                changes[key] = _tidy(value, known["step"] if position else abs(value))
        if parameter.free:
            changes.pop("value", None)
        parameters[name] = parameter.replace(**changes)
    return _refined(project.replace(parameters=parameters))


def freed(project: Project, name: str) -> Project:
    """`name` set free. A position or a width gets bounds from the data, if it has none."""
    parameter, bounds = project.parameters[name], {}
    with suppress(InputError):
        role = role_of(name, equations(project).mean)
        if role in ("position", "width"):
            known = features(project)
            low, high = known["first"], known["last"]
            if role == "width":
                now = abs(parameter.value or known["step"])
                low, high = min(known["step"] / 3, now / 2), max(known["span"] / 3, now * 2)
            if math.isinf(parameter.min) or (role == "width" and parameter.min == 0):
                bounds["min"] = _tidy(low, known["step"])
            if math.isinf(parameter.max):
                bounds["max"] = _tidy(high, known["step"])
    return project.with_parameter(name, value=None, **bounds)


def _refined(project: Project) -> Project:
    """Fixed values that were only guessed, moved to where they fit best."""
    guessed = [n for n, p in project.parameters.items() if not p.free and "value" in p.guess]
    loose = {n: project.parameters[n].replace(value=None, start=project.fixed[n]) for n in guessed}
    if loose:
        with suppress(InputError):
            peak = solve(
                project.replace(parameters=project.parameters | loose), peak_only=True
            ).peak
            for name, value, sd in zip(peak.names, peak.point, peak.conditional_sd, strict=True):
                if name in loose and not peak.on_bound and math.isfinite(sd):
                    better = project.parameters[name].replace(value=_tidy(value, 10 * sd))
                    project = project.replace(parameters=project.parameters | {name: better})
    return project


def _tidy(value: float, scale: float) -> float:
    if not 0 < scale < math.inf:
        return float(value)
    return round(float(value), 2 - math.floor(math.log10(scale)))


def _strongest_line(y: Array) -> tuple[int, float]:
    """The row and the sd, in rows, of the bump that stands out most from its neighbours."""
    best, size = (-math.inf, int(np.argmax(y)), 1.0), 1 << (2 * y.size).bit_length()
    offset = np.fft.fftfreq(size, 1 / size)
    ones, values = np.fft.rfft(np.ones(y.size), size), np.fft.rfft(y, size)
    for width in np.geomspace(0.7, max(min(y.size / 6, 60 + y.size / 200), 0.8), 12):
        window = (np.abs(offset) <= 3 * width + 2) * 1.0
        bump = window * np.exp(-0.5 * (offset / width) ** 2)
        flat, shape, square = np.fft.rfft([window, bump, bump**2])
        products = [ones * flat, ones * shape, ones * square, values * flat, values * shape]
        n, g, gg, total, gy = np.fft.irfft(products, size)[:, : y.size]
        variance = np.maximum(gg - g * g / n, 1e-9) * np.maximum(np.abs(total) / n, 1)
        # At an end of the data a slope would pass for a line.
        score = (gy - g * total / n) / np.sqrt(variance) * (g / g.max()) ** 4
        best = max(best, (float(score.max()), int(score.argmax()), float(width)))
    return best[1], best[2]
