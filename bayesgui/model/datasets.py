"""Adding and removing data sets, and working on one as if it were a project of its own."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError, in_dataset
from bayesgui.model.formula.expression import names_in
from bayesgui.model.formula.parser import element_name, with_elements_renamed, written_name
from bayesgui.model.project import Project, names_reached
from bayesgui.model.sections import Data, Dataset

Edit = Callable[[Project], Project]
_NO_MODEL = Project().model


def focus_of(project: Project) -> str:
    """The name of the data set that the panels edit."""
    names = project.all_data
    return project.view.dataset if project.view.dataset in names else next(iter(names))


def focused(project: Project) -> Project:
    return project.part(focus_of(project))


def edit_part(project: Project, name: str, edit: Edit) -> Project:
    """An edit written for one data set. A model that it shares with others changes for them all."""
    if name not in project.all_data:  # a picture can be behind the project
        raise InputError("that data set has gone.", "datasets")
    if not project.datasets:
        return edit(project)
    dataset = project.datasets[name]
    with in_dataset(name, dataset.model is not None):
        part = edit(project.part(name))
    apart = [
        n for n, each in project.datasets.items() if n != name and (each.model or dataset.model)
    ]
    dataset = dataset.replace(data=part.data, model=dataset.model and part.model)
    whole = part.replace(
        model=project.model if dataset.model else part.model,
        data=project.data,
        datasets=project.datasets | {name: dataset},
        derived=_derived_for(project, apart, part.derived),
        view=part.view.replace(dataset=project.view.dataset),
    )
    # The edit knew nothing of what the other data sets need, nor of their sub-formulas.
    needed = names_used(whole.replace(parameters=project.parameters | part.parameters))
    kept = {n: p for n, p in project.parameters.items() if n in needed or n in part.parameters}
    theirs = {key for other in apart for key in project.part(other).model.where}
    with suppress(InputError):
        theirs -= equations(part).inputs
    return whole.with_parameters(
        kept | {n: p for n, p in part.parameters.items() if n not in theirs}
    )


def edit_focused(project: Project, edit: Edit) -> Project:
    return edit_part(project, focus_of(project), edit)


def edit_alone(project: Project, edit: Edit) -> Project:
    """Of the focused data set, which gets a model of its own if the edit changes that."""
    edited = edit_focused(project, edit)
    if not project.datasets or edited.model == project.model:
        return edited
    return edit_focused(with_own_model(project, True), edit)


def with_dataset(project: Project, name: str, data: Data) -> Project:
    """One more, in focus, on the shared model. A name that is taken gets a number."""
    if not project.datasets:
        first = name_for(project.data)
        project = project.replace(data=Data(), datasets={first: Dataset(data=project.data)})
    project = _with_shared_model(project, focus_of(project))
    numbered = (name if k == 1 else f"{name} {k}" for k in count(1))
    name = next(each for each in numbered if each not in project.datasets)
    added = project.replace(datasets=project.datasets | {name: Dataset(data=data)})
    return added.with_view(dataset=name)


def name_for(data: Data) -> str:
    return Path(data.file).stem if data.file else "data"


def without_dataset(project: Project) -> Project:
    """Without the focused one. The last that is left becomes [model] and [data]."""
    gone = focus_of(project)
    rest = {name: each for name, each in project.datasets.items() if name != gone}
    lost = switched(project.replace(datasets=_all_on(project)), gone, on=False).idle
    derived = {name: text for name, text in project.derived.items() if name not in lost}
    project = project.replace(datasets=rest, derived=derived).with_view(dataset="")
    if len(rest) == 1:
        project = focused(renamed(project, name_for(focused(project).data)))
    return _without_unused(project)


def _all_on(project: Project) -> dict[str, Dataset]:
    return {name: each.replace(off=False) for name, each in project.datasets.items()}


def renamed(project: Project, name: str) -> Project:
    """With another name for the focused one."""
    old, name = focus_of(project), name.strip()
    if not name or (name != old and name in project.datasets):
        reason = f"there is already a data set '{name}'." if name else "each needs a name."
        raise InputError(reason, "datasets")
    datasets = {name if key == old else key: each for key, each in project.datasets.items()}
    labels = {
        element_name(n, old): name for n, p in project.parameters.items() if p.per == "dataset"
    }
    derived = {key: with_elements_renamed(text, labels) for key, text in project.derived.items()}
    return project.replace(datasets=datasets, derived=derived).with_view(dataset=name)


def switched(project: Project, name: str, on: bool) -> Project:
    return _with_fields(project, name, off=not on)


def with_own_model(project: Project, own: bool) -> Project:
    """The focused data set gets a copy of the shared model, or goes back to that."""
    name = focus_of(project)
    if own:
        return _without_idle_model(_with_fields(project, name, model=focused(project).model))
    other = next((each for each in project.datasets if each != name), name)
    return _without_unused(_with_fields(_with_shared_model(project, other), name, model=None))


def unused_seed(project: Project, first: int) -> int:
    """Data sets drawn with the same seed would scatter in step."""
    taken = {data.simulation.seed for data in project.all_data.values() if data.simulation}
    return next(seed for seed in count(first) if seed not in taken)


def truth_of(project: Project) -> dict[str, float]:
    simulations = (data.simulation for data in project.all_data.values())
    return {name: value for each in simulations if each for name, value in each.truth.items()}


def with_truth(project: Project, truth: dict[str, float]) -> Project:
    """Every data set that follows the model is drawn with these values."""

    def redrawn(_: str, data: Data) -> Data:
        old = data.simulation
        if not old or old.kept or truth.items() <= old.truth.items():
            return data
        return data.undrawn().replace(simulation=old.replace(truth=old.truth | truth))

    return project.with_each_data(redrawn)


def names_used(project: Project, only_inputs: bool = False) -> set[str]:
    """Those in the data sets' formulas, and in the priors of the parameters among them."""
    names: set[str] = set()
    for name in project.all_data:
        with suppress(InputError):
            formulas = equations(project.part(name))
            names |= formulas.inputs if only_inputs else formulas.spelt.keys()
    names = set(map(written_name, names))
    priors = project.prior_formulas
    reached = names_reached(" ".join(names & priors.keys()), priors | project.derived)
    return names | (reached & {*project.parameters, *project.derived})


def _with_fields(project: Project, name: str, **changes: object) -> Project:
    dataset = project.datasets[name].replace(**changes)
    return project.replace(datasets=project.datasets | {name: dataset})


def _with_shared_model(project: Project, name: str) -> Project:
    """If no model is shared, that of `name` becomes so."""
    if not all(each.model for each in project.datasets.values()):
        return project
    return _with_fields(project, name, model=None).replace(model=project.part(name).model)


def _without_idle_model(project: Project) -> Project:
    idle = project.datasets and all(each.model for each in project.datasets.values())
    return project.replace(model=_NO_MODEL) if idle else project


def _without_unused(project: Project) -> Project:
    """Without the parameters that no data set needs now, and what was derived from them."""
    project = _without_idle_model(project)
    try:
        formulas = [equations(project.part(name)) for name in project.all_data]
    except InputError:
        return project
    spelt = names_used(project.replace(derived={}))
    known = {"pi", *project.fixed, *spelt & project.parameters.keys()}
    known |= names_used(project, only_inputs=True)
    known |= {column for data in project.all_data.values() for column in data.values}
    derived = {
        name: text
        for name, text in project.derived.items()
        if any(
            known.issuperset(map(written_name, names_in(each.derived[name]))) for each in formulas
        )
    }
    needed = names_used(project := project.replace(derived=derived))
    return project.with_parameters({n: p for n, p in project.parameters.items() if n in needed})


def _derived_for(project: Project, others: list[str], wanted: dict[str, str]) -> dict[str, str]:
    """`wanted`, and whichever of the old ones the `others` are written in terms of."""
    kept = {}
    for other in others if wanted != project.derived else ():
        for name in project.derived.keys() & names_used(project.part(other)):
            kept[name] = project.derived[name]
            if wanted.get(name, kept[name]) != kept[name]:
                reason = f"that would change what '{name}' means in the data set '{other}'."
                raise InputError(reason, "model")
    return wanted | kept
