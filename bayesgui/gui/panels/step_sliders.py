"""The sliders that a lesson step asks for, by name."""

from bayesgui.assist.spans import slider_span
from bayesgui.gui.widgets.fields import label, squeezable
from bayesgui.gui.widgets.form import Form, Read, Write
from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.datasets import edit_focused, focused
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.laws.catalogue import is_discrete
from bayesgui.model.project import Project
from bayesgui.model.sections import Algorithm
from bayesgui.report.numbers import MINUS
from bayesgui.teaching.algorithms.catalogue import ALGORITHMS


def add_step_slider(form: Form, project: Project, name: str) -> None:
    """`name` is a fixed parameter, `true NAME`, or one of the settings below."""
    if (found := _binding(focused(project), name)) is None:
        return
    caption, read_part, write_part, span = found

    def read(project: Project) -> float:
        return read_part(focused(project))

    def write(project: Project, value: float) -> Project:
        if name in project.fixed:  # every simulated data set follows it
            return write_part(project, value)
        return edit_focused(project, lambda part: write_part(part, value))

    value = label()
    slider = form.slider(f"step {name}", f"Change {caption}", read, write, lambda *_: span)
    form.watch(read, lambda number: value.setText(f"{caption} = {number:.4g}".replace("-", MINUS)))
    form.add(squeezable(value))
    form.add(slider)


def has_count(project: Project) -> bool:
    """Whether the first datum is the project's own to change."""
    data = project.data
    return "y" in data.values and data.values.rows > 0 and not (data.file or data.simulation)


def _binding(project: Project, name: str) -> tuple[str, Read[float], Write[float], Span] | None:
    simulation, algorithm = project.data.simulation, project.view.algorithm
    if name in project.fixed:
        parameter = project.parameters[name]
        caption = (
            parameter.label
            if not project.has_model
            else f"{parameter.label} {symbol_of(name)}".strip()
        )
        return (
            caption,
            lambda p: p.fixed.get(name, 0),
            lambda p, value: p.with_parameter(name, value=value),
            slider_span(project, name, project.fixed[name], None),
        )
    if simulation and (key := name.removeprefix("true ")) in simulation.truth and key != name:
        return (
            f"true {symbol_of(key)}",
            lambda p: (p.data.simulation or simulation).truth.get(key, 0),
            lambda p, value: p.with_simulation(
                truth=(p.data.simulation or simulation).truth | {key: value}
            ),
            slider_span(project, key, simulation.truth[key], None),
        )
    if simulation and name in ("points", "seed"):
        return (
            {"points": "number of data", "seed": "data set"}[name],
            lambda p: getattr(p.data.simulation or simulation, name),
            lambda p, value: p.with_simulation(**{name: round(value)}),
            (3, 1000) if name == "points" else (0, 40),
        )
    if name == "count" and has_count(project):
        first = float(project.data.values["y"][0])
        reach = max(6, 3 * float(project.data.values.get("error", [0])[0]))
        counted = is_discrete(project.model.noise)
        return (
            "observed",
            lambda p: float(p.data.values.get("y", [first])[0]),
            lambda p, value: p.with_data(
                values=p.data.values
                | {"y": [round(value) if counted else value, *p.data.values["y"][1:]]}
            ),
            (0, max(30, 2 * first)) if counted else (first - reach, first + reach),
        )
    if name == "level":
        return (
            "level",
            lambda p: p.report.level,
            lambda p, value: p.with_report(level=value),
            (0.5, 0.999),
        )
    if algorithm and algorithm.name in ALGORITHMS and name in ("steps", "damping", "stride"):
        most = 12 * ALGORITHMS[algorithm.name].pace
        spans = {
            "steps": (0, most),
            "damping": (0, -10 * max(-algorithm.damping, 5)),
            "stride": (0.02, 30),
        }

        def write(p: Project, value: float) -> Project:
            settings: Algorithm = p.view.algorithm or algorithm
            return p.with_view(
                algorithm=settings.replace(**{name: round(value) if name == "steps" else value})
            )

        caption = {"steps": "steps", "damping": "damping c", "stride": "step size"}[name]
        return caption, lambda p: getattr(p.view.algorithm or algorithm, name), write, spans[name]
    return None
