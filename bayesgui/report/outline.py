"""What a project's result will describe, and what comes first when there is much of it."""

from bayesgui.inference.summaries.elements import Vector, vectors_in
from bayesgui.model.errors import InputError
from bayesgui.model.problem import formulate
from bayesgui.model.project import Project

MOST_HEADLINES = 10
MOST_AT_PEAK = 30  # parameters whose maximum and curvature are worth showing
MOST_SPELT_OUT = 3  # elements. A longer vector is summed up.
# Every control asks, on every change.
_latest: list[tuple[Project, dict[str, Vector]]] = []


def vectors(project: Project) -> dict[str, Vector]:
    """Free or derived. While the project is at fault, only the free ones, with no elements."""
    if not project.has_vectors:
        return {}
    for known, found in _latest[:]:
        sound = all(each.labels for each in found.values())
        if _shape(known) == _shape(project) if sound else known.same_work(project):
            return found
    try:
        found = {each.name: each for each in vectors_in(formulate(project))}
    except InputError:
        pers = {name: project.parameters[name].per for name in project.free}
        found = {name: Vector(name, per, (), slice(0), None) for name, per in pers.items() if per}
    _latest[:] = [(project, found), *_latest[:1]]
    return found


def _shape(project: Project) -> object:
    """All that the labels depend on. A slider changes none of it."""
    free = [(name, each.per, each.prior) for name, each in project.parameters.items() if each.free]
    return free, project.model, project.data, project.datasets, project.derived


def by_importance(project: Project, names: list[str]) -> list[str]:
    """Among many, or beside a vector, a nuisance is known by its prior and comes last."""
    if len(project.quantities) == len(names) <= MOST_HEADLINES:
        return names
    population = project.hyperparameters

    def rank(name: str) -> int:
        if name in project.derived:
            return 1
        vague = project.parameters[name].prior.startswith(("flat", "jeffreys"))
        return 0 if vague or name in population else 2

    return sorted(names, key=rank)


def scalars(project: Project) -> list[str]:
    """Free or derived."""
    others = vectors(project)
    return by_importance(project, [name for name in project.quantities if name not in others])


def free_scalars(project: Project) -> list[str]:
    return [name for name in scalars(project) if name not in project.derived]


def nuisances(project: Project) -> list[str]:
    """The scalars that a normal prior holds, if there are too many to list."""
    held = [n for n in project.free if project.parameters[n].prior.lstrip().startswith("normal")]
    names = [name for name in held if not project.parameters[name].per]
    return names if len(names) > MOST_HEADLINES else []


def flat_quantities(project: Project) -> list[str]:
    """The scalars, and then the elements of each vector."""
    return scalars(project) + [name for each in vectors(project).values() for name in each.names]


def flat_parameters(project: Project) -> list[str]:
    free = (each for each in vectors(project).values() if each.block)
    return free_scalars(project) + [name for each in free for name in each.names]
