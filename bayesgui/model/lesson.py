"""Lessons and variants: projects made from another by a table of changes."""

from typing import Any

from bayesgui.model.data.simulation import drawn
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Origin

_REDRAWING = {"model", "parameters", "data", "datasets"}


def changed(project: Project, changes: dict[str, Any]) -> Project:
    """Tables merge key by key, but a parameter is replaced whole. `false` removes a key."""
    data = changes.get("data", {})
    sets = changes["datasets"] if isinstance(changes.get("datasets"), dict) else {}
    tables = [data, *(each.get("data", {}) for each in sets.values() if isinstance(each, dict))]
    if "steps" in changes or any(not isinstance(t, dict) or _names_a_file(t) for t in tables):
        raise InputError("a change cannot name a data file, or other steps.")
    bare = project.replace(steps=()).with_each_data(
        lambda _, d: d.replace(values={}, covariance=None)
    )
    document = bare.to_dict()
    for name, old in project.all_data.items():
        place, wanted = (
            (document["datasets"][name], sets.get(name)) if name else (document, changes)
        )
        new = wanted.get("data", {}) if isinstance(wanted, dict) else {}
        place["data"] = _carried(old, place.get("data", {}), new, bool(_REDRAWING & changes.keys()))
    made = Project.from_dict(_merged(document, changes))
    return made.replace(steps=project.steps, origin=project.origin)


def _names_a_file(data: dict[str, Any]) -> bool:
    return "file" in data or isinstance(data.get("covariance"), str)


def _carried(
    old: Data, table: dict[str, Any], changes: dict[str, Any], redraws: bool
) -> dict[str, Any]:
    """What is left of the data before `changes` are merged in. `table` is all but their numbers."""
    simulation = changes.get("simulation")
    if "values" in changes or (simulation and not old.simulation):
        return {}
    if (
        old.simulation
        and simulation is not False
        and (simulation or (redraws and not old.simulation.kept))
    ):
        table["simulation"].pop("kept", None)
        regridded = isinstance(simulation, dict) and simulation.keys() & {"points", "range"}
        old = old.replace(values={}) if regridded else old.undrawn()
    return table | {"values": old.values.cells, "covariance": old.covariance}


def at_step(lesson: Project, index: int) -> Project:
    """The lesson after the changes of every step up to `index`."""
    for number, step in enumerate(lesson.steps[: index + 1], 1):
        try:
            lesson = changed(lesson, step.set)
        except InputError as error:
            raise InputError(str(error), f"step {number}") from None
    return lesson


def without_steps(project: Project) -> Project:
    """One step as an ordinary project, which has no use for the lesson's comments."""
    return project.replace(steps=(), origin=Origin()) if project.steps else project


def with_step_as(lesson: Project, index: int, project: Project) -> Project:
    """The lesson, with that step changed so as to arrive at `project`."""
    if project == at_step(lesson, index):
        return lesson
    before = at_step(lesson, index - 1)
    if project.data.file != before.data.file:
        raise InputError("a lesson's step cannot name a data file. Save it under another name.")
    old, new = (each.with_data(values={}).to_dict() for each in (before, project))
    changes = _differences(old, new)
    if drawn(changed(before, changes)).data != drawn(project).data:
        changes["data"] = {"values": {}} | drawn(project).to_dict().get("data", {})
    steps = list(lesson.steps)
    steps[index] = steps[index].replace(set=changes)
    lesson = lesson.replace(steps=tuple(steps))
    at_step(lesson, len(steps) - 1)
    return lesson


def _differences(old: dict[str, Any], new: dict[str, Any], whole: bool = False) -> dict[str, Any]:
    """What `_merged` needs, to make `new` out of `old`."""
    changes: dict[str, Any] = dict.fromkeys((key for key in old if key not in new), False)
    for key, value in new.items():
        if value == old.get(key):
            continue
        nested = isinstance(value, dict) and isinstance(old.get(key), dict) and not whole
        changes[key] = _differences(old[key], value, key == "parameters") if nested else value
    return changes


def _merged(old: dict[str, Any], changes: dict[str, Any], whole: bool = False) -> dict[str, Any]:
    new = dict(old)
    for key, value in changes.items():
        if value is False:
            new.pop(key, None)
        elif isinstance(value, dict) and not whole:
            inner = old.get(key)
            new[key] = _merged(inner if isinstance(inner, dict) else {}, value, key == "parameters")
        else:
            new[key] = value
    return new
