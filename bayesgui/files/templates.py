"""Ready-made models, and the project that a bare data file opens as."""

from functools import cache

import numpy as np

from bayesgui.files.project_file import load
from bayesgui.files.resources import RESOURCES
from bayesgui.inference.guess import with_guesses
from bayesgui.model.editing import with_noise
from bayesgui.model.observations import observe, selected_columns
from bayesgui.model.project import Data, Project


@cache
def template(name: str) -> Project:
    return load(RESOURCES / "templates" / f"{name}.toml")


def example() -> Project:
    """Sivia's peak on a background, with simulated counts."""
    return template("peak")


def for_data(data: Data, title: str, gaussian: bool = False) -> Project:
    """A peak on a background, placed on `data`. Raises InputError if they are not counts."""
    project = example().replace(title=title, data=data)
    parameters = project.parameters | {"n0": project.parameters["n0"].replace(value=1.0)}
    project = project.replace(parameters=parameters)
    columns = selected_columns(project)
    counts = (columns["y"] >= 0).all() and (columns["y"] == np.floor(columns["y"])).all()
    if gaussian or (not counts and "error" in columns):
        project = with_noise(project.with_parameter("B", min=-np.inf), "gaussian")
    observe(project)
    return with_guesses(project)
