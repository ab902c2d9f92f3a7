"""Making a hierarchy by hand: what a vector can run over, and the parameters of a population."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from bayesgui.assist.columns import has_column, law_columns
from bayesgui.files.columns import header_role
from bayesgui.model.blocks import MAX_PARAMETERS
from bayesgui.model.data.binning import LIVE_TIME
from bayesgui.model.data.table import CENSORED, Table
from bayesgui.model.datasets import edit_focused
from bayesgui.model.editing import with_needed_parameters
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import names_in
from bayesgui.model.priors import parse_prior
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Parameter
from bayesgui.model.vectors import PER_DATASET, PER_ROW

_MEASURED = ("y", "error", "low", "high", CENSORED)


def groupings(project: Project) -> list[str]:
    """The values of `per` that the data invite. Bare points along a curve invite none.

    They too can have an element for each row, once a prior is written with a column or a parameter.
    """
    measured = [d for d in project.all_data.values() if not (d.simulation or d.events)]
    found = [column for data in measured for column in label_columns(data)]
    found += [PER_DATASET] * (len(project.datasets) > 1)
    found += [each.per for each in project.parameters.values() if each.per]
    unplaced = any(not (has_column(data, "x") or has_column(data, "low")) for data in measured)
    invited = found or unplaced or any(map(_spare_columns, measured)) or _priors_use_names(project)
    if invited and any(1 < data.values.rows < MAX_PARAMETERS for data in measured):
        found.append(PER_ROW)
    return list(dict.fromkeys(found))


def with_prior(project: Project, name: str, text: str, spare: Mapping[str, Parameter]) -> Project:
    """A new name in it becomes a parameter, from `spare` if it is there. One no longer used goes.

    As in a formula, it is free unless the data are simulated. A width cannot be negative.
    """
    prior = parse_prior(text, name)
    floors = prior.family.exceeds if prior.family else {}
    simulated = any(data.simulation for data in project.all_data.values())
    columns = {column for data in project.all_data.values() for column in data.values.cells}
    fresh: dict[str, Parameter] = {}
    for key, node in prior.arguments.items():
        floor = floors.get(key, -math.inf)
        value = max(floor + 1.0, 1.0) if simulated else None
        fresh |= {other: Parameter(value, min=floor) for other in set(names_in(node)) - columns}
    changed = project.with_parameter(name, prior=text)
    return edit_focused(changed, lambda part: with_needed_parameters(part, {**fresh, **spare}))


def label_columns(data: Data) -> list[str]:
    """Those that look as if they sort the rows into groups."""
    taken = _sources(data, _MEASURED)
    taken |= {name for name in _sources(data, ["x"]) if header_role(str(name)) == "x"}
    return [name for name in _few_valued(data.values) if name not in taken]


def _spare_columns(data: Data) -> set[str]:
    return set(data.values) - _sources(data, ("x", LIVE_TIME, *_MEASURED))


def _priors_use_names(project: Project) -> bool:
    with suppress(InputError):  # solving will explain it
        priors = ((n, parse_prior(project.parameters[n].prior, n)) for n in project.free)
        return any(prior.names - {name, *project.fixed} for name, prior in priors)
    return False


def _sources(data: Data, roles: Sequence[str]) -> set[str | int]:
    """The columns that have these roles, or give the noise law an argument."""
    names, roles = list(data.values), (*roles, *law_columns())
    sources = (data.columns.get(role, role) for role in roles)
    return {names[c - 1] if isinstance(c, int) and c <= len(names) else c for c in sources}


@lru_cache(maxsize=16)  # every change of the project asks
def _few_valued(table: Table) -> list[str]:
    """Columns of text, and named columns of whole numbers."""
    counts = {name: len(labels.names) for name, labels in table.texts.items()}
    for name, column in table.items():
        if not (name.startswith("column") or (column[np.isfinite(column)] % 1).any()):
            counts[name] = np.unique(column[np.isfinite(column)]).size
    return [name for name, count in counts.items() if 1 < count < MAX_PARAMETERS]
