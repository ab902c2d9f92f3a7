"""Ready-made models, and the project that a bare data file opens as."""

from functools import cache

import numpy as np

from bayesgui.files.project_file import load
from bayesgui.files.resources import RESOURCES
from bayesgui.inference.guess import with_guesses
from bayesgui.model.observations import observe, selected_columns
from bayesgui.model.project import Data, Parameter, Project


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


def with_noise(project: Project, noise: str) -> Project:
    """Another noise law. Its width is the data's errors if there are any, else a parameter."""
    model, parameters = project.model, dict(project.parameters)
    if noise == "poisson":
        if model.width == "sigma" and "sigma" not in str(model.expected):
            parameters.pop("sigma", None)
        return project.with_parameters(parameters).with_model(noise=noise, width=None)
    if model.width is not None or "error" in project.data.values or "error" in project.data.columns:
        return project.with_model(noise=noise)
    sigma = Parameter(1.0 if project.data.simulation else None, min=0, label="noise")
    project = project.replace(parameters={**parameters, "sigma": parameters.get("sigma", sigma)})
    return project.with_model(noise=noise, width="sigma")
