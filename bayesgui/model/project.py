"""The project: one frozen, complete statement of a question. Its fields are the file's keys."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

import msgspec
from msgspec.structs import force_setattr

from bayesgui.model.conversion import convert, encode, keys_of, unknown_key
from bayesgui.model.errors import InputError
from bayesgui.model.formula.parser import (
    NAME,
    RAISED_DIGITS,
    element_name,
    elements_in,
    written_name,
)
from bayesgui.model.sections import (
    Data,
    Dataset,
    Model,
    Origin,
    Parameter,
    Report,
    Rival,
    Section,
    Simulation,
    Step,
    View,
)

FORMAT = 2
MAX_RIVALS = 5  # with the present model, as many as there are line styles to tell apart
LONGEST_NAME = 40  # of a model, so that it fits in a legend
PRESENT = "present model"
_PRIOR_WORDS = re.compile(rf"^\s*\w+|{NAME.pattern}\s*[=(]")  # kinds, keys and functions


class Project(Section, frozen=True, kw_only=True):
    """Each section may also be given as a dict, and a fixed parameter as a number."""

    title: str = ""
    model_name: str = ""  # beside its rivals
    model: Model = Model("", "poisson")
    data: Data = Data()
    datasets: dict[str, Dataset] = {}
    parameters: dict[str, Parameter] = {}
    derived: dict[str, str] = {}
    rivals: dict[str, Rival] = {}
    report: Report = Report()
    view: View = View()
    steps: tuple[Step, ...] = ()
    origin: Origin = Origin()

    def __post_init__(self) -> None:
        for key, kind in (("model", Model), ("data", Data), ("report", Report), ("view", View)):
            force_setattr(self, key, convert(getattr(self, key), kind, key))
        if self.datasets:
            if self.data != Data():
                raise InputError("give [data] or [datasets], but not both.", "data")
            datasets = {
                name: convert(entry, Dataset, f"datasets.{name}")
                for name, entry in convert(self.datasets, dict[str, Any], "datasets").items()
            }
            force_setattr(self, "datasets", datasets)
        force_setattr(self, "parameters", _parameters(self.parameters, "parameters"))
        if self.derived != {}:
            force_setattr(self, "derived", convert(self.derived, dict[str, str], "derived"))
        if not (isinstance(self.steps, tuple) and all(isinstance(s, Step) for s in self.steps)):
            force_setattr(self, "steps", convert(self.steps, tuple[Step, ...], "steps"))
        force_setattr(self, "title", convert(self.title, str, "title"))
        if self.rivals != {} or self.model_name != "":
            force_setattr(self, "model_name", convert(self.model_name, str, "model_name"))
            force_setattr(self, "rivals", _rivals(self.rivals, self.present_name))

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        for key in document:
            if key not in keys_of(cls):
                raise InputError(unknown_key(key, cls))
        return cls(**document)

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = msgspec.to_builtins(self, enc_hook=encode)
        document.pop("origin", None)
        return document

    @property
    def format(self) -> int:
        """The oldest that can hold it, so that older releases open all that they can."""
        data, kept = self.data, self.data.simulation and self.data.simulation.kept
        limits = "censored" in data.values or "censored" in data.columns
        rivals = self.rivals or self.model_name
        newer = self.datasets or rivals or kept or data.covariance or limits or self.report.draws
        grouped = self.has_vectors or self.hyperparameters or (data.values.texts and not data.file)
        return 2 if newer or grouped else 1

    @property
    def present_name(self) -> str:
        return self.model_name or PRESENT

    @property
    def has_model(self) -> bool:
        return self.model.expected != "" or any(each.model for each in self.datasets.values())

    @property
    def all_data(self) -> dict[str, Data]:
        """By the data set's name, which is empty if there is just [data]."""
        return {name: each.data for name, each in self.datasets.items()} or {"": self.data}

    def part(self, name: str) -> Self:
        """The project with that data set alone, as its [model] and [data]."""
        if not self.datasets:
            return self
        chosen = self.datasets[name]
        return self.replace(model=chosen.model or self.model, data=chosen.data, datasets={})

    @property
    def parts(self) -> dict[str, Self]:
        """Those in the fit."""
        return {name: self.part(name) for name in self.in_fit}

    @property
    def in_fit(self) -> list[str]:
        return [name for name in self.all_data if not (name and self.datasets[name].off)]

    @property
    def has_vectors(self) -> bool:
        return any(each.per for each in self.parameters.values())

    @property
    def groups(self) -> list[str]:
        """What its vectors run over, and those of its rivals."""
        models = (self.parameters, *(rival.parameters for rival in self.rivals.values()))
        return sorted({each.per for model in models for each in model.values() if each.per})

    @property
    def prior_formulas(self) -> dict[str, str]:
        """The text of each parameter's prior, in which every name is a quantity's."""
        return {n: _PRIOR_WORDS.sub(" ", p.prior) for n, p in self.parameters.items()}

    @property
    def _free_priors(self) -> dict[str, str]:
        return {n: text for n, text in self.prior_formulas.items() if self.parameters[n].free}

    @property
    def hyperparameters(self) -> set[str]:
        """The free parameters that the priors of others use."""
        priors = self._free_priors
        used = (names_reached(text, self.derived) - {name} for name, text in priors.items())
        return priors.keys() & set().union(*used)

    def with_each_data(self, change: Callable[[str, Data], Data]) -> Self:
        """`change` is given each data set's name and data."""
        new = {name: change(name, data) for name, data in self.all_data.items()}
        if all(new[name] is data for name, data in self.all_data.items()):
            return self
        if not self.datasets:
            return self.replace(data=new[""])
        return self.replace(datasets={n: d.replace(data=new[n]) for n, d in self.datasets.items()})

    def parameter(self, name: str) -> Parameter:
        """By any name that a result uses. An element, such as theta[1], gives its vector."""
        return self.parameters[written_name(name)]

    @property
    def free(self) -> list[str]:
        """Those that are estimated."""
        idle = self.idle
        return [name for name, each in self.parameters.items() if each.free and name not in idle]

    @property
    def quantities(self) -> list[str]:
        """What a result describes: the free parameters, and then the derived quantities."""
        idle = self.idle
        return [*self.free, *(name for name in self.derived if name not in idle)]

    @property
    def idle(self) -> set[str]:
        """Free parameters that only switched-off data sets use, and what is derived from them."""
        if not any(each.off for each in self.datasets.values()):
            return set()
        used: dict[bool, set[str]] = {False: set(), True: set()}
        priors = self._free_priors
        for each in self.datasets.values():
            model = each.model or self.model
            text = f"{model.expected} {model.noise} {model.width}"
            used[each.off] |= names_reached(text, priors | self.derived | model.where)
        idle = {n for n in used[True] - used[False] if n in self.parameters}
        idle = {name for name in idle if self.parameters[name].free}
        models = (self.model, *(each.model for each in self.datasets.values() if each.model))
        named = {n: text for model in models for n, text in model.where.items()} | self.derived
        gone = {
            element_name(name, dataset)
            for name, each in self.parameters.items()
            if each.per == "dataset"
            for dataset in self.datasets.keys() - self.in_fit
        }
        lost = idle | {name for name, text in self.derived.items() if gone & elements_in(text)}
        return idle | {name for name in self.derived if lost & names_reached(name, named)}

    @property
    def fixed(self) -> dict[str, float]:
        return {name: p.value for name, p in self.parameters.items() if p.value is not None}

    @property
    def known_values(self) -> dict[str, float]:
        """What a formula can name, besides the data and the free parameters."""
        return {"pi": math.pi} | self.fixed

    def same_work(self, other: "Project") -> bool:
        """Whether the two differ at most in their view."""
        fields = (field for field in self.__struct_fields__ if field != "view")
        return all(getattr(self, field) == getattr(other, field) for field in fields)

    def with_data(self, **changes: Any) -> Self:
        return self.replace(data=self.data.replace(**changes))

    def with_report(self, **changes: Any) -> Self:
        return self.replace(report=self.report.replace(**changes))

    def with_view(self, **changes: Any) -> Self:
        return self.replace(view=self.view.replace(**changes))

    def with_model(self, **changes: Any) -> Self:
        return self.replace(model=self.model.replace(**changes))

    def with_simulation(self, **changes: Any) -> Self:
        """With data drawn afresh, from the model as it is now."""
        data, old = self.data, self.data.simulation
        new = (old or Simulation()).replace(kept=False, **changes)
        if old and (old.points, old.range) == (new.points, new.range):
            return self.replace(data=data.undrawn().replace(simulation=new))
        return self.replace(data=Data(simulation=new))

    def with_parameter(self, name: str, **changes: Any) -> Self:
        old = self.parameters[name]
        if old.whole and changes.get("value") is not None and math.isfinite(changes["value"]):
            changes["value"] = float(round(changes["value"]))
        guess = {key: text for key, text in old.guess.items() if key not in changes}
        new = old.replace(**{"guess": guess} | changes)

        def followed(_: str, data: Data) -> Data:
            simulation = data.simulation
            if simulation is None or name in simulation.truth or new.value == old.value:
                return data
            if new.free:
                truth = simulation.truth | {name: old.value}
                return data.replace(simulation=simulation.replace(truth=truth))
            return data if simulation.kept else data.undrawn()

        return self.replace(parameters=self.parameters | {name: new}).with_each_data(followed)

    def with_parameters(self, parameters: dict[str, Parameter]) -> Self:
        """Another set of parameters. The true values of those that have gone go too."""

        def pruned(_: str, data: Data) -> Data:
            if (simulation := data.simulation) is None:
                return data
            truth = {
                name: value
                for name, value in simulation.truth.items()
                if written_name(name) in parameters
            }
            return data.replace(simulation=simulation.replace(truth=truth))

        return self.replace(parameters=parameters).with_each_data(pruned)


def _parameters(given: object, key: str) -> dict[str, Parameter]:
    # Every edit makes a new project, nearly always out of parts that are checked already.
    if type(given) is dict and all(
        type(n) is str and type(p) is Parameter for n, p in given.items()
    ):
        return dict(given)
    return {
        name: convert(
            entry if isinstance(entry, Mapping | Parameter) else {"value": entry},
            Parameter,
            f"{key}.{name}",
        )
        for name, entry in convert(given, dict[str, Any], key).items()
    }


def _rivals(given: object, present: str) -> dict[str, Rival]:
    entries = convert(given, dict[str, Any], "rivals")
    if len(entries) > MAX_RIVALS:
        raise InputError(f"there can be at most {MAX_RIVALS}. Remove one.", "rivals")
    for name in (present, *entries):
        if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
            raise InputError(f"a name is one line of 1 to {LONGEST_NAME} characters.", "rivals")
    if present in entries:
        raise InputError(f"two models are named '{present}'.", "rivals")
    return {name: _rival(entry, f"rivals.{name}") for name, entry in entries.items()}


def _rival(entry: object, key: str) -> Rival:
    if isinstance(entry, Mapping) and "parameters" in entry:
        entry = {**entry, "parameters": _parameters(entry["parameters"], f"{key}.parameters")}
    return convert(entry, Rival, key)


def names_reached(text: str, named: Mapping[str, str]) -> set[str]:
    """The names in a formula, and in those `named` ones that it leads to."""
    found: set[str] = set()
    waiting = set(NAME.findall(text))
    while waiting:
        found |= waiting
        waiting = {name for each in waiting for name in NAME.findall(named.get(each, ""))} - found
    return found | {name.rstrip(RAISED_DIGITS) for name in found}
