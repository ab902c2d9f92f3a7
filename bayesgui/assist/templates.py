"""Ready-made models, fitted out with start values and bounds from the data."""

import re
from functools import cache

import numpy as np

from bayesgui.assist.columns import has_column, law_columns
from bayesgui.assist.groups import label_columns
from bayesgui.assist.guess import with_guesses
from bayesgui.files.columns import header_role
from bayesgui.files.project_file import load
from bayesgui.files.resources import RESOURCES
from bayesgui.inference.bounds.features import features
from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.counting import Counting, counting_of
from bayesgui.model.data.observations import ROLES, observe, selected_columns
from bayesgui.model.data.simulation import drawn
from bayesgui.model.data.table import CENSORED
from bayesgui.model.editing import with_needed_parameters, with_noise
from bayesgui.model.errors import InputError
from bayesgui.model.formula.parser import NAME
from bayesgui.model.laws.catalogue import law_of
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Origin, Parameter, Report

LONG = 150  # more rows than this are a spectrum, in which a line has to be chosen
_UNCERTAIN = "err|error|unc|uncertainty|delta|sigma|sd|std|se|stat|sys|syst"
_FOLDER = RESOURCES / "templates"
_SIGMA = Parameter(
    label="noise", guess={"min": "scatter / 1e4", "max": "30 * scatter", "start": "scatter"}
)


@cache
def template(name: str) -> Project:
    return load(_FOLDER / f"{name}.toml").replace(origin=Origin())


@cache
def gallery(folder: str = "") -> dict[str, str]:
    """Titles by name. The backgrounds are in the folder of that name."""
    paths = sorted((_FOLDER / folder).glob("*.toml"))
    return {
        path.stem: template(path.relative_to(_FOLDER).with_suffix("").as_posix()).title
        for path in paths
    }


def templates_for(data: Data) -> dict[str, str]:
    """Titles by name. A folder that is named after a column, such as trials, needs that column."""
    folders = (column for column in law_columns() if has_column(data, column))
    special = {f"{f}/{name}": title for f in folders for name, title in gallery(f).items()}
    return special | gallery()


def example() -> Project:
    """Sivia's peak on a background, with simulated counts."""
    return template("peak")


def with_template(project: Project, name: str) -> Project:
    """Another model for the same data."""
    new = template(name)
    data = drawn(project).data.replace(simulation=None)
    if name == "counting" and data.values:
        return _as_counting(project.replace(data=data))
    bare = project.replace(
        model=new.model, parameters=new.parameters, derived=new.derived, steps=()
    )
    if name == "counting":
        return bare.replace(data=new.data, report=new.report, view=new.view, title=new.title)
    new = bare.replace(
        data=data,
        report=new.report if project.report == Report() else project.report.replace(compare={}),
        view=project.view.replace(quantity="", pair=(), slices={}, ranges={}),
    )
    if name == "peak":
        new = new.replace(
            parameters=new.parameters | {"n0": new.parameters["n0"].replace(value=1.0)}
        )
    if name == "columns":
        new = _with_shapes(new)
    if "background" in new.model.where:
        new = _with_background(new, background_of(project) or "sloping")
    # The template's own law serves, unless the user has chosen another for good reason.
    chosen = project.model.noise if project.has_model and "/" not in name else new.model.noise
    if not law_of(chosen).takes_events and (law_of(chosen).discrete or not _are_counts(new)):
        new = with_noise(new.with_model(noise=chosen), law_of(chosen).name, _SIGMA)
    elif law_of(new.model.noise).has_width:
        new = with_noise(new, new.model.noise, _SIGMA)
    if name == "peak" and not law_of(new.model.noise).positive:
        new = new.with_parameter("B", min=-np.inf)
    return with_guesses(new)


def background_of(project: Project) -> str:
    text = project.model.where.get("background", "").replace("gauss", "fwhm")
    names = gallery("backgrounds") if text else {}
    return next((n for n in names if template(f"backgrounds/{n}").model.expected == text), "")


def with_background(project: Project, name: str) -> Project:
    return with_guesses(_with_background(project, name))


def with_range(project: Project, span: Span | None) -> Project:
    """Another part of the data, with every guess made again for it."""
    if (
        span
        and project.data.file
        and project.model == example().model
        and project.parameters["x0"].guess
    ):
        return with_template(project.with_data(range=span), "gaussian")
    if span and "background" in project.model.where and _lies_outside(project, "x0", span):
        # Another range means another line, so a position typed for the last one is dropped.
        guess = template("gaussian").parameters["x0"].guess
        position = project.parameters["x0"].replace(value=None, prior="flat", guess=guess)
        project = project.replace(parameters=project.parameters | {"x0": position})
    ranges = {key: each for key, each in project.view.ranges.items() if key.startswith("all ")}
    return with_guesses(project.with_data(range=span).with_view(ranges=ranges, slices={}))


def for_data(data: Data, title: str, gaussian: bool = False) -> Project:
    """The likeliest model for `data`. Raises NotCountsError unless they suit its noise."""
    project = example().with_parameters({}).replace(title=title, data=data)
    columns = selected_columns(project)
    rows, counts = columns["y"].size, _are_counts(project)
    if gaussian or (not counts and "error" in columns):
        project = project.with_model(noise="gaussian")
    else:
        observe(project)
    placed = data.events or {"x", "low"} & {role for role, source in data.columns.items() if source}
    if has_column(data, "trials") and not gaussian:
        varied = placed and np.unique(columns["x"]).size > 2
        return with_template(project, "trials/turn-on" if varied else "trials/proportion")
    grouped = label_columns(data) and (data.values.texts or not counts)
    few_places = np.unique(columns["x"]).size < 4
    if (
        rows < 4
        or (grouped and (few_places or not placed))
        or not (placed or counts or rows > LONG)
    ):
        return with_template(project, "readings")
    if counts and len(_shapes(project)) > 1:
        return with_template(project, "columns")
    if rows <= LONG and not data.events:
        return with_template(project, "peak")
    view = {"page": "data", "show": (*project.view.show, *["log"] * counts)}
    span = strongest_span(project)
    if data.values.rows <= LONG:  # a short list of events has none to spare
        span = float(columns["low"][0]), float(columns["high"][-1])
    return with_template(project.with_data(range=span).with_view(**view), "gaussian")


def strongest_span(project: Project) -> Span:
    """The range about the strongest line."""
    known = features(project)
    centre, reach = known["centre"], 7 * known["width"] + 4 * known["step"]
    return tidy_span((max(centre - reach, known["first"]), min(centre + reach, known["last"])))


def tidy_span(span: Span) -> Span:
    width = span[1] - span[0]
    digits = 3 - int(np.floor(np.log10(width))) if 0 < width < np.inf else 12
    return round(span[0], digits), round(span[1], digits)


def _lies_outside(project: Project, name: str, span: Span) -> bool:
    if (each := project.parameters.get(name)) is None:
        return False
    low, high = (each.min, each.max) if each.value is None else (each.value, each.value)
    return high < span[0] or low > span[1]


def _are_counts(project: Project) -> bool:
    """Whole numbers, with no errors or else those that counts have."""
    columns = selected_columns(project)
    y = columns["y"]
    if not ((y >= 0).all() and (y == np.floor(y)).all()):
        return False
    if "error" not in columns:
        return True
    # People round the root, and tools differ over the error of an empty bin.
    error, root = columns["error"][y > 0], np.sqrt(y[y > 0])
    rounding = 0.5 if (error == np.round(error)).all() else 0.05
    return not (np.abs(error - root) > rounding + 0.01 * root).any()


def _as_counting(project: Project) -> Project:
    """Each row is one count. The example's background and sensitivity are not these data's."""
    if counting_of(project):
        return project.with_view(page="limits")
    blank = Counting(0).project()
    counted = project.replace(
        model=blank.model,
        parameters=blank.parameters,
        derived={},
        report=project.report.replace(interval="upper", compare={}),
        view=blank.view,
    )
    observe(counted)
    return counted


def _with_background(project: Project, name: str) -> Project:
    part = template(f"backgrounds/{name}")
    text = str(part.model.expected).replace(
        "fwhm", "gauss" if "gauss" in project.parameters else "fwhm"
    )
    kept = {n: each for n, each in project.parameters.items() if n not in part.parameters}
    changed = project.with_model(where=project.model.where | {"background": text})
    return with_needed_parameters(changed.replace(parameters=kept | part.parameters), {})


def _shapes(project: Project) -> list[str]:
    data = project.data
    if data.events:
        return []
    taken = {*ROLES, *data.columns.values(), "channel", "live_time", CENSORED, *law_columns()}
    names = [
        n
        for n, column in data.values.items()
        if n not in taken and NAME.fullmatch(n) and (column >= 0).all()
        if not (header_role(n) == "x" and (np.diff(column) == 1).all())  # the bins' numbers
    ]
    return [n for n in names if not any(_is_uncertainty(n, of) for of in names)]


def _is_uncertainty(name: str, of: str) -> bool:
    """As dbkg and bkg_err are of bkg."""
    before, after = f"(d|e|s|u|{_UNCERTAIN})_?{of}", f"{of}_?({_UNCERTAIN})(_?(up|down|lo|hi))?"
    return bool(re.fullmatch(f"(?i){before}|{after}", name))


def _with_shapes(project: Project) -> Project:
    """The signal is the column named like one, or else the last. The rest are background."""
    if not (names := _shapes(project)):
        raise InputError("the data have no further columns to use as templates.", "model")
    signal = next((name for name in names if re.search("(?i)sig|higgs", name)), names[-1])
    rest = " + ".join(name for name in names if name != signal) or "0"
    most = f"10 * (total + 10) / {selected_columns(project)[signal].sum() or 1:.3g}"
    changed = project.with_model(where={"signal_shape": signal, "background_shape": rest})
    return changed.with_parameter("mu", guess={"max": most})
