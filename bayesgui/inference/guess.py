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
    # Neighbours differ by noise alone, mostly. With few counts they may not differ at all.
    noise = float(np.median(np.abs(np.diff(y)))) if y.size > 1 else 0
    noise = noise or float(y.std()) or 1.0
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
        "excess": float(np.maximum(y - background, 0).sum()) + 3 * noise * math.sqrt(y.size),
        "noise": noise,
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
        raw = {}
        for key, text in parameter.guess.items():
            with blame(f"parameters.{name}.guess.{key}"):
                for unknown in sorted(set(names_in(parse(text))) - known.keys()):
                    raise InputError(f"'{unknown}' is not one of {', '.join(known)}.")
                raw[key] = float(evaluate(parse(text), known))
        # Rounded, but finely enough to keep the bounds apart, and a position within its bin.
        gap = raw["max"] - raw["min"] if {"min", "max"} <= raw.keys() else math.inf
        in_x = "value" in raw or role_of(name, equations(project).mean) == "position"
        changes: dict[str, float] = {
            key: _tidy(value, min(abs(value), gap, known["step"] if in_x else math.inf))
            for key, value in raw.items()
        }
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
    guessed = [
        n
        for n, p in project.parameters.items()
        if not p.free and {"value", "min"} <= p.guess.keys()
    ]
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
    size, matches, scores = 1 << (2 * y.size).bit_length(), [], []
    offset = np.fft.fftfreq(size, 1 / size)
    ones, values = np.fft.rfft(np.ones(y.size), size), np.fft.rfft(y, size)
    widths = np.geomspace(0.7, max(min(y.size / 6, 60 + y.size / 200), 0.8), 12)
    for width in widths:
        window = (np.abs(offset) <= 3 * width + 2) * 1.0
        bump = window * np.exp(-0.5 * (offset / width) ** 2)
        flat, shape, square = np.fft.rfft([window, bump, bump**2])
        products = [ones * flat, ones * shape, ones * square, values * flat, values * shape]
        n, g, gg, total, gy = np.fft.irfft(products, size)[:, : y.size]
        # At an end of the data a slope would pass for a line.
        matches.append(
            (gy - g * total / n) / np.sqrt(np.maximum(gg - g * g / n, 1e-9)) * (g / g.max()) ** 4
        )
        scores.append(matches[-1] / np.sqrt(np.maximum(np.abs(total) / n, 1)))
    # Significance picks the line. Its own counts would bias the width, so that goes by the match.
    row, place = (int(k) for k in np.unravel_index(np.argmax(scores), (len(widths), y.size)))
    near = np.arange(max(place - int(widths[row]), 0), min(place + int(widths[row]) + 1, y.size))
    row, column = (
        int(k)
        for k in np.unravel_index(
            np.argmax(np.array(matches)[: row + 2, near]), (min(row + 2, len(widths)), near.size)
        )
    )
    return int(near[column]), float(widths[row])
