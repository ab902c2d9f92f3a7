"""Lessons and variants: projects made from another by a table of changes."""

from typing import Any

from bayesgui.model.errors import InputError
from bayesgui.model.project import Project

_REDRAWING = {"model", "parameters", "data"}


def changed(project: Project, changes: dict[str, Any]) -> Project:
    """Tables merge key by key, but a parameter is replaced whole. `false` removes a key."""
    data = changes.get("data", {})
    if not isinstance(data, dict) or "file" in data or "steps" in changes:
        raise InputError("a change cannot name a data file, or other steps.")
    document = project.replace(steps=()).with_data(values={}).to_dict()
    document.setdefault("data", {})["values"] = dict(project.data.values)
    if "values" in data or (data.get("simulation") and not project.data.simulation):
        document["data"] = {}
    elif (
        project.data.simulation
        and data.get("simulation") is not False
        and _REDRAWING & changes.keys()
    ):
        del document["data"]["values"]
    return Project.from_dict(_merged(document, changes)).replace(steps=project.steps)


def at_step(lesson: Project, index: int) -> Project:
    """The lesson after the changes of every step up to `index`."""
    for number, step in enumerate(lesson.steps[: index + 1], 1):
        try:
            lesson = changed(lesson, step.set)
        except InputError as error:
            raise InputError(str(error), f"step {number}") from None
    return lesson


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
