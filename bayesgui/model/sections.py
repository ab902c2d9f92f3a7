"""The parts of a project. Their fields are the keys of the file."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

import msgspec
from msgspec.structs import force_setattr

from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError

IntervalKind = Literal["shortest", "central", "upper", "lower"]
INTERVAL_KINDS: tuple[IntervalKind, ...] = get_args(IntervalKind)
MOST_DRAWS = 2_000_000  # that can be asked for


class Section(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**msgspec.structs.asdict(self) | changes)


class Model(Section, frozen=True):
    expected: str | tuple[str, ...]
    noise: str
    width: str | float | None = None
    integrate: bool = False
    where: dict[str, str] = {}


class Simulation(Section, frozen=True):
    """Data drawn from the model. A fixed parameter with no true value uses its own."""

    truth: dict[str, float] = {}
    points: int = 15
    range: tuple[float, float] = (-7.0, 7.0)
    seed: int = 0
    # The model has changed since the data were drawn, so they no longer follow it.
    kept: bool = False


class Data(Section, frozen=True):
    """`values` holds the inline columns, those read from `file`, or those last simulated."""

    values: Table = Table()
    file: str | None = None
    columns: dict[str, str | int] = {}
    object: str | None = None
    checksum: str | None = None
    events: str | None = None
    bins: int | None = None
    rebin: int = 1
    range: tuple[float, float] | None = None
    exclude: tuple[tuple[float, float], ...] = ()
    # Use only this many of the selected rows, as if the rest had yet to arrive.
    arrived: int | None = None
    covariance: Covariance | None = None
    simulation: Simulation | None = None

    def __post_init__(self) -> None:
        if self.covariance is not None:
            force_setattr(self, "covariance", decode(Covariance, self.covariance))
        if not isinstance(self.values, Table):
            force_setattr(self, "values", Table(self.values))

    def undrawn(self) -> Self:
        """Simulated data without their draw. The other columns stay, as where to draw."""
        return self.replace(values={n: c for n, c in self.values.cells.items() if n != "y"})


class Dataset(Section, frozen=True):
    """One of several that share the parameters. With no model, it has the project's."""

    model: Model | None = None
    data: Data = Data()
    off: bool = False  # left out of the fit


class Parameter(Section, frozen=True):
    value: float | None = None
    min: float = -math.inf
    max: float = math.inf
    prior: str = "flat"
    per: str = ""  # a column, "row" or "dataset": it is then a vector, with an element for each
    unit: str = ""
    label: str = ""
    start: float | None = None
    whole: bool = False  # its slider takes whole numbers only
    # Formulas that set value, min, max or start from the data, whenever new data are chosen.
    guess: dict[Literal["value", "min", "max", "start"], str] = {}

    @property
    def free(self) -> bool:
        return self.value is None


class OwnModel(Section, frozen=True):
    model: Model


class Rival(Section, frozen=True):
    """Another whole model of the project's data. Its keys are the project's, less the data."""

    model: Model = Model("", "poisson")
    datasets: dict[str, OwnModel] = {}
    parameters: dict[str, Parameter] = {}
    derived: dict[str, str] = {}


class Report(Section, frozen=True):
    level: float = 0.683
    interval: IntervalKind = "shortest"
    seed: int = 0
    draws: int = 0  # the effective draws wanted, if it is sampled; 0 leaves it to the sampler
    compare: dict[str, tuple[str, ...]] = {}


class Algorithm(Section, frozen=True):
    """A demonstration on the joint plot. No result depends on it."""

    name: str = "newton"
    start: dict[str, float] = {}
    steps: int = 0
    damping: float = 0.0
    stride: float = 1.0


class Variant(Section, frozen=True):
    """Another project to compare with, as changes to this one."""

    name: str
    set: dict[str, Any] = {}


class Step(Section, frozen=True):
    """One step of a lesson. Its changes add to those of the steps before."""

    title: str
    text: str
    suggestion: str = ""
    sliders: tuple[str, ...] = ()
    set: dict[str, Any] = {}


class View(Section, frozen=True):
    """What the window shows. No result depends on it."""

    page: str = "posterior"
    only: str = ""
    dataset: str = ""  # the one that the panels edit
    quantity: str = ""
    against: str = ""
    mode: int = 0  # the one that is shown, from 1; or 0 for the whole posterior
    ordered: bool = True  # whether alike terms are sorted
    null: float | None = None
    pair: tuple[str, ...] = ()
    corner: tuple[str, ...] = ()
    show: tuple[str, ...] = ("truth", "ellipse", "conditional", "band", "table", "components")
    slices: dict[str, float] = {}
    between: tuple[float, float] | None = None
    ranges: dict[str, tuple[float, float]] = {}
    algorithm: Algorithm | None = None
    variants: tuple[Variant, ...] = ()


@dataclass(frozen=True, repr=False)
class Origin:
    """The file that a project was read from, so that saving can keep its comments and layout.

    It is no part of the question: any two are equal.
    """

    path: str = field(default="", compare=False)
    text: str = field(default="", compare=False)


def decode(kind: type, value: Any) -> Table | Covariance:
    if kind is Covariance:
        if isinstance(value, Covariance):
            return value
        return Covariance(file=value) if isinstance(value, str) else Covariance(value)
    if not hasattr(value, "items"):
        raise InputError("must be a table of columns, such as y = [3, 5].", "data.values")
    return value if isinstance(value, Table) else Table(value)
