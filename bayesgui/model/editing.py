"""Edits that touch several parts of a project at once."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.observations import ROLES, ObservedRows, all_columns
from bayesgui.model.data.simulation import THRESHOLDS, drawn
from bayesgui.model.data.table import Table
from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import FUNCTIONS, names_in
from bayesgui.model.formula.parser import NAME, parse, written_name
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.laws.catalogue import law_of, laws, parse_noise
from bayesgui.model.priors import parse_prior
from bayesgui.model.project import Project, names_reached
from bayesgui.model.sections import Data, Parameter, Simulation

Dropped = tuple[str, set[str]]  # a derived quantity's formula, and the model's names in it
_DEFINITION = re.compile(rf"\s*({NAME.pattern})\s*=(.*)")
# For a law's argument that is set free: a flat prior with no end would be improper.
_ARGUMENT_RANGE = (0.5, 1000.0)


def model_text(project: Project) -> str:
    """The expected value, one formula a line, and then `name = formula` for each sub-formula."""
    expected = project.model.expected
    lines = [expected] if isinstance(expected, str) else list(expected)
    return "\n".join([" ".join(line.split()) for line in lines] + _lines(project.model.where))


def with_model_text(
    project: Project,
    text: str,
    spare: Mapping[str, Parameter],
    dropped: dict[str, Dropped] | None = None,
) -> Project:
    """`dropped` gathers the derived quantities that lost their meaning, so that they can return."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    expected = tuple(line for line in lines if not _DEFINITION.fullmatch(line))
    where = _definitions([line for line in lines if line not in expected])
    changed = project.with_model(
        expected=expected[0] if len(expected) == 1 else expected, where=where
    )
    return with_needed_parameters(
        _with_meaningful(project, changed, {} if dropped is None else dropped), spare
    )


def _with_meaningful(old: Project, new: Project, dropped: dict[str, Dropped]) -> Project:
    """A quantity derived from names that have left the model would keep them in the fit."""
    returning = {name: text for name, (text, _) in dropped.items() if name not in new.model.where}
    derived = returning | new.derived
    before, after = _model_names(old, old.derived), _model_names(new, derived)
    for name, text in derived.items():
        if name in new.derived:
            dropped[name] = (
                text,
                (names_reached(text, derived) & before) - {"pi", *FUNCTIONS, *derived},
            )
        if (name in new.derived and name in after) or dropped[name][1] <= after:
            del dropped[name]
    return new.replace(derived={n: text for n, text in derived.items() if n not in dropped})


def _model_names(project: Project, derived: Mapping[str, str]) -> set[str]:
    model = project.model
    text = " ".join(map(str, [model.expected, model.noise, model.width, *model.where.values()]))
    return names_reached(text, {**project.prior_formulas, **derived}) | model.where.keys()


def derived_text(project: Project) -> str:
    return "\n".join(_lines(project.derived))


def with_derived_text(project: Project, text: str) -> Project:
    changed = project.replace(
        derived=_definitions([line for line in text.splitlines() if line.strip()])
    )
    equations(changed)
    return changed


def with_needed_parameters(project: Project, spare: Mapping[str, Parameter]) -> Project:
    """A new name becomes a parameter, from `spare` if it is there. One no longer used goes."""
    known = {
        "pi",
        *ROLES,
        *project.data.values.cells,
        *project.data.columns,
        *project.model.where,
        *project.derived,
    }
    spelt = dict.fromkeys(map(written_name, equations(project).spelt))
    needed = [n for n in spelt if n in project.parameters or n not in known]
    for name in needed:
        if parameter := project.parameters.get(name) or spare.get(name):
            for used in map(written_name, names_in(parse_prior(parameter.prior, name).log_density)):
                # An unknown name in a vector's prior may be a column of another data set.
                is_new = used not in known and (used in spare or not parameter.per)
                needed += [used] * (used not in needed and (used in project.parameters or is_new))
        else:
            _check_new_name(name, [*project.parameters, *spare])
    kept = {name: each for name, each in project.parameters.items() if name in needed}
    added = {name: spare.get(name, Parameter(1.0)) for name in needed if name not in kept}
    return project.with_parameters(kept | added)


def with_noise(project: Project, name: str, sigma: Parameter | None = None) -> Project:
    """Another noise law. Its width is the data's errors if there are any, else a parameter."""
    law, data, noise = laws()[name], project.data, project.model.noise
    has_errors = bool(data.columns.get("error", "error" in data.values) or data.covariance)
    width = (project.model.width or (None if has_errors else "sigma")) if law.has_width else None
    if not noise.startswith(f"{name}("):
        noise = f"{name}({law.offer})" if law.offer else name
    if law.width_power is None:
        project = project.with_data(rebin=1)
    spare = {"sigma": sigma or Parameter(min=0, label="noise")} | {
        key: _scale_parameter(key, *offered) for key, offered in law.offered_parameters.items()
    }
    return with_needed_parameters(project.with_model(noise=noise, width=width), spare)


def with_noise_argument(
    project: Project, key: str, text: str, spare: Mapping[str, Parameter]
) -> Project:
    """One of the law's arguments, as a formula. With no text, it has its default."""
    (law, written), text = parse_noise(project.model.noise), text.strip()
    # A lone number may have a decimal comma, as in every other field.
    text = text if "(" in text else text.replace(",", ".")
    if not text and key not in law.defaults:
        raise InputError(f"{key} needs a number or a formula.", "model.noise")
    if text:
        parse(text)
    given = ", ".join(f"{k}={each}" for k, each in {**written, key: text}.items() if each)
    changed = project.with_model(noise=f"{law.name}({given})" if given else law.name)
    fresh = {text: _scale_parameter(text, key, *_ARGUMENT_RANGE)}
    return with_needed_parameters(changed, {**fresh, **spare})


def with_covariance(project: Project, covariance: Covariance | None) -> Project:
    """It gives the width of the noise. Without it, the errors do, or else a parameter."""
    if covariance is None:
        return with_noise(project.with_data(covariance=None), law_of(project.model.noise).name)
    changed = project.with_data(covariance=covariance, rebin=1).with_model(width=None)
    all_columns(changed, edges=False)
    covariance.factor  # noqa: B018 (it refuses a matrix that is not a covariance)
    return with_needed_parameters(changed, {})


def simulated(project: Project, truth: dict[str, float], seed: int = 0) -> Project:
    """With data drawn at the rows that are in use, under the same errors, trials and limits."""
    observed, formulas = ObservedRows(project), equations(project)
    data = observed.observed
    edges = {"low", "high"} if project.model.integrate else set()
    needed = ({"x"} | edges | formulas.inputs) - {"y", *["error"] * bool(data.covariance)}
    rows = {name: column for name, column in data.columns.items() if name in needed}
    for name, side in THRESHOLDS.items():
        if data.sides is not None and (limits := data.sides == side).any():
            rows[name] = np.where(limits, data.y, np.nan)
    x = data.x
    span = (float(x.min()), float(x.max())) if x.size and x.min() < x.max() else (0.0, 1.0)
    simulation = Simulation(truth, x.size or Simulation().points, span, seed)
    values = Table(rows) | _groups(observed) if x.size else Table()
    return project.replace(data=Data(values, covariance=data.covariance, simulation=simulation))


def _groups(rows: ObservedRows) -> dict[str, object]:
    """The columns that vectors run over or that their priors use, in the rows that are in use."""
    project = rows.project
    vectors = {name: each.per for name, each in project.parameters.items() if each.per}
    names = names_reached(" ".join(vectors), project.prior_formulas | project.derived)
    wanted = names - {*project.parameters, "y"} | {*vectors.values()}
    cells = rows.table.cells if vectors else {}
    return {name: column[rows.used] for name, column in cells.items() if name in wanted}


def keeping_data(project: Project, edit: Callable[[Project], Project]) -> Project:
    """An edit of the model. Simulated data stay, since data drawn anew would fit any model."""
    with suppress(InputError):
        project = drawn(project)
    edited = edit(project)

    def marked(name: str, data: Data) -> Data:
        if not data.simulation or "y" not in data.values:
            return data
        follows = False
        with suppress(InputError):
            fresh = edited.with_each_data(lambda n, each: each.undrawn() if n == name else each)
            follows = drawn(fresh).all_data[name].values == data.values
        return data.replace(simulation=data.simulation.replace(kept=not follows))

    return edited.with_each_data(marked)


def _scale_parameter(name: str, label: str, low: float, high: float) -> Parameter:
    return Parameter(min=low, max=high, prior=f"flat_in(log({name}))", label=label)


def _check_new_name(name: str, known: list[str]) -> None:
    for meant in (each for each in known if symbol_of(each) == name):
        raise InputError(f"{name} is how {meant} is shown. Write {meant}.")
    if "π" in name and "_" not in name:
        raise InputError(f"π in '{name}' needs an operator beside it, as in π * x.")
    if name == "e":
        raise InputError(
            "e alone could be Euler's number or a parameter. Write exp(1), or use another name."
        )
    for sign in name:
        if unicodedata.decomposition(sign).startswith(("<super>", "<fraction>")):
            raise InputError(f"{sign} in '{name}' needs an operator beside it, as in x^2 * y.")


def _lines(formulas: Mapping[str, str]) -> list[str]:
    return [f"{name} = {' '.join(text.split())}" for name, text in formulas.items()]


def _definitions(lines: list[str]) -> dict[str, str]:
    found = {}
    for line in lines:
        if not (match := _DEFINITION.fullmatch(line)):
            raise InputError("write each line as: name = formula.")
        if match[1] in found:
            raise InputError(f"'{match[1]}' is defined twice.")
        found[match[1]] = match[2].strip()
    return found
