"""The reasons to read a result with care, in plain words."""

from collections.abc import Iterator

from bayesgui.inference.coordinates import Space
from bayesgui.inference.distribution import Distribution
from bayesgui.inference.peak import Peak
from bayesgui.inference.posterior import Posterior
from bayesgui.inference.result import Doubt, Result
from bayesgui.inference.tails import End, describe_end
from bayesgui.model.problem import MOST_BIN_ORDER
from bayesgui.model.project import Parameter
from bayesgui.model.symbols import symbol_of

NOT_RESOLVED = Doubt(
    "not-converged",
    "Not converged: the posterior has finer detail than could be resolved. "
    "These numbers are rough.",
)
NOT_SAMPLED = Doubt(
    "not-converged",
    "Not converged: the sampler could not map this posterior, so do not trust these numbers. "
    "Narrow the bounds, or fix a parameter.",
)


def peak_doubts(posterior: Posterior, peak: Peak) -> Iterator[Doubt]:
    for name in peak.on_bound:
        value = peak.point[peak.names.index(name)]
        yield Doubt(
            "on-boundary",
            f"The maximum lies on the bound {name} = {value:g}, where ± σ has no meaning.",
            name,
        )
    if posterior.problem.bin_order >= MOST_BIN_ORDER:
        yield Doubt(
            "not-converged",
            "Not converged: the formula has a pole or a very narrow feature within a bin, so its "
            "integrals are rough.",
        )
    jeffreys = [v.name for v in posterior.problem.variables if v.prior.kind == "jeffreys"]
    if jeffreys and len(peak.names) > 1:
        yield Doubt(
            "jeffreys-convention",
            f"With several free parameters, Jeffreys' prior for {' and '.join(jeffreys)} is a "
            "convention: the root of its own Fisher information.",
        )


def is_unmeasured(parameter: Parameter | None, distribution: Distribution) -> bool:
    """Whether the posterior spreads over a range that was only guessed, or piles at its end."""
    if parameter is None or not (guessed := {"min", "max"} & parameter.guess.keys()):
        return False
    spread = distribution.quantile(0.975) - distribution.quantile(0.025)
    # Zero is a real bound, however it was arrived at.
    ends = [getattr(parameter, key) for key in guessed if getattr(parameter, key)]
    piled = any(abs(distribution.mode - end) < 0.05 * distribution.width for end in ends)
    return piled or spread > 0.7 * (parameter.max - parameter.min)


def mass_doubts(
    start: Result, space: Space, marginals: dict[str, Distribution], faint: End | None
) -> Iterator[Doubt]:
    """Those of `start` that still matter, and then those that integrating has raised."""
    parameters = start.project.parameters
    loose = [name for name, each in marginals.items() if is_unmeasured(parameters.get(name), each)]
    yield from (doubt for doubt in start.doubts if doubt.about not in loose)
    if loose:
        yield Doubt(
            "unmeasured",
            f"These data do not measure {' or '.join(map(symbol_of, loose))} within the guessed "
            "bounds, so those shape the result. Fix what you know, or type bounds of your own.",
        )
    if several := [n for n, each in marginals.items() if len(each.modes) > 1 and n not in loose]:
        yield Doubt(
            "several-modes",
            f"The posterior for {' and '.join(several)} has several modes, "
            "which no single estimate and error bar can describe.",
        )
    if faint:
        yield Doubt(
            "improper-tail",
            f"Strictly the posterior cannot be normalised: a faint tail goes on as "
            f"{describe_end(space, faint)}. It is too faint to move these intervals.",
        )
