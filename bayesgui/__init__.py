"""Bayesian parameter estimation and limits that you can see and touch."""

from typing import TYPE_CHECKING

from bayesgui.files.data_file import read_data
from bayesgui.files.project_file import load, save
from bayesgui.inference.result import Result
from bayesgui.inference.solve import solve
from bayesgui.model.counting import Counting, Nuisance
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Data, Model, Parameter, Project, Report, Simulation, View

if TYPE_CHECKING:
    from bayesgui.gui.window import MainWindow

__version__ = "0.1.0"
__all__ = [
    "Counting",
    "Data",
    "ImproperPosteriorError",
    "InputError",
    "Model",
    "Nuisance",
    "Parameter",
    "Project",
    "Report",
    "Result",
    "Simulation",
    "View",
    "load",
    "read_data",
    "save",
    "show",
    "solve",
]


def show(project: Project | None = None) -> "MainWindow":
    """Open the main window. This blocks until it closes, unless a QApplication already exists."""
    from bayesgui.gui.application import launch

    return launch(project)
