"""What the formulas say about each parameter, before any number is tried."""

from dataclasses import dataclass
from functools import lru_cache

from bayesgui.model.formula.expression import ZERO, Node, derivative, names_in, walk
from bayesgui.model.formula.roles import breaking, role_of
from bayesgui.model.problem import Problem

PLAIN_PRIORS = ("flat", "normal")
_WAVES = ("sin", "cos", "tan")
_FOLDS = (*_WAVES, "abs", "cosh", "voigt_k", "voigt_l")


@dataclass(frozen=True)
class Wave:
    """K sin(rate φ + ...), which is linear in K cos(rate φ) and K sin(rate φ)."""

    amplitude: int
    phase: int
    rate: Node
    angle: Node


@dataclass(frozen=True)
class Structure:
    """Parameters by their index."""

    # With the others held, every mean is linear in these together, and in the waves.
    linear: tuple[int, ...]
    waves: tuple[Wave, ...]
    shapes: tuple[int, ...]  # the others in a mean
    curved: tuple[int, ...]  # the shapes in which it is not linear even one at a time
    levels: tuple[int, ...]  # those of the noise alone
    breaks: tuple[int, ...]  # the shapes that move a step or a kink
    detailed: tuple[int, ...]  # those that move a bump, an edge or a wave across the data
    turning: tuple[int, ...]  # those that turn an angle at a steady rate
    periodic: tuple[int, ...]  # and those of them that do nothing else
    # Those along which the posterior can have several humps, even with the linear ones solved.
    scanned: tuple[int, ...]
    concave: bool  # whether every law is log-concave in its mean
    gaussian: bool  # and whether quadratic, so that one step solves the linear parameters


def structure_of(problem: Problem) -> Structure:
    terms = problem.terms
    return _structure(
        problem.names,
        tuple(dict.fromkeys(term.formulas.mean for term in terms)),
        tuple(dict.fromkeys(node for term in terms for node in term.formulas.arguments.values())),
        tuple(v.prior.kind for v in problem.variables),
        frozenset({*problem.project.parameters, *problem.names}),
        all(term.law.log_concave for term in terms),
        all(term.law.name == "gaussian" and term.data.sides is None for term in terms),
    )


@lru_cache(maxsize=64)
def _structure(
    names: tuple[str, ...],
    means: tuple[Node, ...],
    arguments: tuple[Node, ...],
    priors: tuple[str, ...],
    parameters: frozenset[str],
    concave: bool,
    gaussian: bool,
) -> Structure:
    whole, in_noise = sum(means, ZERO), set(names_in(*arguments))
    odd_prior = [kind not in PLAIN_PRIORS for kind in priors]
    used = [k for k, name in enumerate(names) if name in names_in(whole)]
    straight = [
        k for k in used if names[k] not in in_noise and role_of(names[k], whole) == "linear"
    ]
    partners = {
        k: {j for j in straight if names[j] in names_in(derivative(whole, names[k]))}
        for k in straight
    }
    linear: list[int] = []
    # In mu + tau z, the many z are worth more than the one tau.
    for k in sorted(straight, key=lambda k: (len(partners[k]), odd_prior[k])):
        linear += [k] * partners[k].isdisjoint(linear)
    waves: list[Wave] = []
    held = parameters - {names[k] for k in linear} | {"pi"}
    for phase in (k for k in used if k not in linear and names[k] not in in_noise):
        for amplitude in linear:
            found = _wave(means, names[amplitude], names[phase])
            if found and set(names_in(found[0])) <= held - {names[phase]}:
                waves.append(Wave(amplitude, phase, *found))
                linear.remove(amplitude)
                break
    inner = {*linear, *(k for wave in waves for k in (wave.amplitude, wave.phase))}
    shapes = tuple(k for k in used if k not in inner)
    levels = tuple(k for k, name in enumerate(names) if name in in_noise and k not in used)
    # More noise can excuse a conflict with a prior, and a level that is squared can change sign.
    doubtful = (
        levels
        if any(p != "flat" for p in priors)
        or len(levels) > 1
        or any(node.op != "name" for node in arguments)
        else ()
    )
    folded = names_in(*(node for node in walk([whole]) if _turns_back(node, parameters)))
    return Structure(
        tuple(sorted(linear)),
        tuple(waves),
        shapes,
        tuple(k for k in shapes if k not in straight),
        levels,
        tuple(k for k in shapes if names[k] in breaking(whole)),
        tuple(k for k in shapes if names[k] in folded or role_of(names[k], whole) == "position"),
        tuple(k for k in used if any(_turns(names[k], node) for node in walk([whole]))),
        tuple(k for k in used if names[k] not in in_noise and _only_turns(names[k], whole)),
        tuple(
            k
            for k in range(len(names))
            if k in shapes or odd_prior[k] or (k in linear and not concave) or k in doubtful
        ),
        concave,
        gaussian,
    )


def _turns_back(node: Node, parameters: frozenset[str]) -> bool:
    """Whether it can both rise and fall as the data and a parameter move its argument."""
    square = (node.op == "^" and node.args[1].value % 2 == 0) or (
        node.op == "*" and node.args[0] is node.args[1]
    )
    return (square or node.op in _FOLDS) and not {*names_in(node)} <= parameters | {"pi"}


def _turns(name: str, node: Node) -> bool:
    steady = node.op in _WAVES and role_of(name, node.args[0]) == "linear"
    return steady and name in names_in(node)


def _only_turns(name: str, mean: Node) -> bool:
    exposed: set[Node] = set()
    for node in walk([mean]):
        if (node.name == name or not exposed.isdisjoint(node.args)) and not _turns(name, node):
            exposed.add(node)
    return mean not in exposed


def _wave(means: tuple[Node, ...], amplitude: str, phase: str) -> tuple[Node, Node] | None:
    """The phase's rate and the angle, if the two enter every mean only as one wave."""
    found = set()
    for mean in (mean for mean in means if {amplitude, phase} & set(names_in(mean))):
        by_amplitude, by_phase = (_factors(derivative(mean, name)) for name in (amplitude, phase))
        turning = [[f for f in each if phase in names_in(f)] for each in (by_amplitude, by_phase)]
        if (
            sorted([f.op for f in each] for each in turning) != [["cos"], ["sin"]]
            or turning[0][0].args != turning[1][0].args
            or amplitude not in (factor.name for factor in by_phase)
        ):
            return None
        (angle,) = turning[0][0].args
        found.add((derivative(angle, phase), angle))
    return found.pop() if len({rate for rate, _ in found}) == 1 else None


def _factors(root: Node) -> list[Node]:
    factors: dict[Node, list[Node]] = {}
    for node in walk([root]):
        opened = {"*": 2, "chain": 2, "/": 1, "neg": 1, "switched": 1}.get(node.op, 0)
        inner = [factor for arg in node.args[:opened] for factor in factors[arg]]
        # Under a line, a name is no factor of the whole.
        factors[node] = (
            [*inner, *(arg**-1 for arg in node.args[opened:])][:64] if opened else [node]
        )
    return factors[root]
