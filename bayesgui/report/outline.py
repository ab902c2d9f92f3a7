"""What a project's result will describe, and what comes first when there is much of it."""

from functools import cached_property

from bayesgui.inference.summaries.elements import Vector, vectors_in
from bayesgui.model.errors import InputError
from bayesgui.model.problem import formulate
from bayesgui.model.project import Project

MOST_HEADLINES = 10
MOST_AT_PEAK = 30  # parameters whose maximum and curvature are worth showing
MOST_SPELT_OUT = 3  # elements. A longer vector is summed up.
_KEPT = 3  # the window's project, the worker's, and the result's


class Outline:
    def __init__(self, project: Project) -> None:
        self._project = project
        free = [(n, each.per, each.prior) for n, each in project.parameters.items() if each.free]
        # All that it depends on. A slider changes none of it.
        self._shape = free, project.model, project.data, project.datasets, project.derived
        self._at_fault = False

    def serves(self, other: "Outline") -> bool:
        if self._at_fault:
            return self._project.same_work(other._project)
        return self._shape == other._shape

    @cached_property
    def vectors(self) -> dict[str, Vector]:
        """Free or derived. While the project is at fault, only the free ones, with no elements."""
        if not (project := self._project).has_vectors:
            return {}
        try:
            return {each.name: each for each in vectors_in(formulate(project))}
        except InputError:
            self._at_fault = True
            pers = {name: project.parameters[name].per for name in project.free}
            return {
                name: Vector(name, per, (), slice(0), None) for name, per in pers.items() if per
            }

    @cached_property
    def population(self) -> set[str]:
        """The parameters in the priors of others."""
        return self._project.hyperparameters

    @cached_property
    def scalars(self) -> list[str]:
        """Free or derived. Among many, or beside a vector, a nuisance comes last."""
        names = [name for name in self._project.quantities if name not in self.vectors]
        return sorted(names, key=self._rank) if self.vectors or names[MOST_HEADLINES:] else names

    @cached_property
    def free_scalars(self) -> list[str]:
        return [name for name in self.scalars if name not in self._project.derived]

    @cached_property
    def nuisances(self) -> list[str]:
        """The scalars that a normal prior holds, if there are too many to list."""
        priors = ((name, self._project.parameters[name].prior) for name in self.free_scalars)
        names = [name for name, prior in priors if prior.lstrip().startswith("normal")]
        return names if len(names) > MOST_HEADLINES else []

    @cached_property
    def quantities(self) -> list[str]:
        """The scalars, and then the elements of each vector."""
        return self.scalars + [name for each in self.vectors.values() for name in each.names]

    @cached_property
    def parameters(self) -> list[str]:
        """Those of the quantities that are free."""
        free = (each for each in self.vectors.values() if each.block)
        return self.free_scalars + [name for each in free for name in each.names]

    def _rank(self, name: str) -> int:
        """A nuisance is known by its prior, which says something."""
        if name in self._project.derived:
            return 1
        vague = self._project.parameters[name].prior.startswith(("flat", "jeffreys"))
        return 0 if vague or name in self.population else 2


_latest: list[tuple[Project, Outline]] = []


def outline(project: Project) -> Outline:
    """Every control asks, on every change."""
    latest = _latest[:]
    for known, found in latest:
        if known is project:
            return found
    new = Outline(project)
    found = next((each for _, each in latest if each.serves(new)), new)
    _latest[:] = [(project, found), *latest[: _KEPT - 1]]
    return found
