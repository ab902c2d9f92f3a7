"""The reasons to read a result with care, in plain words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bayesgui.inference.bounds.edges import cutting_bounds
from bayesgui.inference.coordinates import Space
from bayesgui.inference.result import Doubt, Result
from bayesgui.inference.search.peak import Peak
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.limit_kind import is_systematic
from bayesgui.inference.summaries.symmetry import Flip, Symmetries, symmetries
from bayesgui.inference.tails import End, describe_end
from bayesgui.inference.target import Target
from bayesgui.model.data.bin_integral import MOST_BIN_ORDER
from bayesgui.model.data.observations import selected_columns
from bayesgui.model.formula.expression import names_in
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.sections import Parameter

PILED = 0.05  # in widths: a mode this near a guessed bound is piled on it
MOST_NAMED = 6  # parameters in one doubt
FILLED = 0.7  # of a guessed range: a 95% interval this long measures nothing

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


def peak_doubts(target: Target, peak: Peak) -> Iterator[Doubt]:
    problem = target.problem
    for term in (term for term in problem.terms if term.project.data.arrived is not None):
        rows = selected_columns(term.project.with_data(arrived=None))["y"].size
        if (used := term.data.y.size) < rows:
            verb, of = "is" if used == 1 else "are", f" of {term.name}" * bool(term.name)
            yield Doubt("some-rows", f"Only {used} of the {rows} rows{of} {verb} used.")
    for name in peak.on_bound:
        value = peak.point[peak.names.index(name)]
        yield Doubt(
            "on-boundary",
            f"The maximum lies on the bound {name} = {value:.12g}, where ± σ has no meaning.",
            name,
        )
    if problem.bin_order >= MOST_BIN_ORDER:
        yield Doubt(
            "not-converged",
            "Not converged: the formula has a pole or a very narrow feature within a bin, so its "
            "integrals are rough.",
        )
    jeffreys = [v.name for v in problem.variables if v.prior.kind == "jeffreys"]
    # For the noise level alone it is 1/σ, which is what everyone means by it.
    jeffreys = [name for name in jeffreys if name in names_in(problem.formula)]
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
    low, high = distribution.bounds
    spread = distribution.quantile(0.975) - distribution.quantile(0.025)
    # Zero is a real bound, however it was arrived at.
    ends = [
        end for key, end in zip(("min", "max"), (low, high), strict=True) if end and key in guessed
    ]
    median, width = distribution.quantile(0.5), distribution.width
    # A sampled mode can miss the end, but an exponential's median is within a width of it.
    piled = any(
        abs(distribution.mode - end) < PILED * width or abs(median - end) < width for end in ends
    )
    return piled or spread > FILLED * (high - low)


def mass_doubts(
    start: Result, space: Space, marginals: dict[str, Distribution], faint: End | None
) -> Iterator[Doubt]:
    """Those of `start` that still matter, and then those that integrating has raised."""
    parameters = start.project.parameters
    loose = [
        name
        for name, each in marginals.items()
        if is_unmeasured(parameters.get(written_name(name)), each)
    ]
    # A systematic whose own prior peaks at zero, as an empty sideband's does, belongs there.
    excused = loose + [n for n, each in marginals.items() if is_systematic(start, n, each)]
    yield from _gathered(doubt for doubt in start.doubts if doubt.about not in excused)
    yield from _gathered(_cut_off(start, marginals, loose))
    if loose:
        yield Doubt(
            "unmeasured",
            f"These data do not measure {_listed(loose, 'or')} within the guessed "
            "bounds, so those shape the result. Fix what you know, or type bounds of your own.",
        )
    found = symmetries(start.target, start.peak.point, marginals)
    found = found if start.data.y.size else Symmetries()  # with no data, any swap would pass
    yield from _several_modes(start.peak.names, marginals, found, loose)
    if faint:
        yield Doubt(
            "improper-tail",
            f"Strictly the posterior cannot be normalised: a faint tail goes on as "
            f"{describe_end(space, faint)}. It is too faint to move these intervals.",
        )


def part_doubts(
    whole: Result, part: Result, found: Symmetries, rank: int, probability: float
) -> Iterator[Doubt]:
    """For one mode, or with a `rank` of 0 for all of them: first what it is, then what remains."""
    symbols = [symbol_of(name) for name in whole.peak.names]
    notes = [f"This is mode {rank} alone, with {probability:.0%} of the probability."] * bool(rank)
    notes += [
        f"{symbols[flip.index]} is taken as positive, since {_mirror(flip, symbols)} gives the "
        "same fit."
        for flip in found.flips
    ]
    notes += [
        f"The terms are put in order, {' < '.join(symbols[k] for k in swap.keys)}, since swapping "
        "them only relabels the same fit."
        for swap in found.swaps
    ]
    notes += [
        f"{symbols[wrap.index]} wraps round from bound to bound, so it is shown in one piece."
        for wrap in found.wraps
    ]
    yield Doubt("part", " ".join(notes))
    own = "several-modes", "on-boundary", "cut-off"
    yield from (doubt for doubt in whole.doubts if doubt.kind not in own)
    yield from (doubt for doubt in peak_doubts(part.target, part.peak) if doubt.kind in own)
    free, parameters = {n: part.marginals[n] for n in part.peak.names}, part.project.parameters
    loose = [
        name for name, each in free.items() if is_unmeasured(parameters[written_name(name)], each)
    ]
    yield from _cut_off(part, free, loose)
    yield from _several_modes(part.peak.names, free, Symmetries(), loose)


def _mirror(flip: Flip, symbols: list[str]) -> str:
    """As (−K, φ + π)."""
    parts = [f"−{symbols[k]}" for k in (flip.index, *flip.others)]
    if turn := flip.turn:
        phase, half = symbols[turn.index], "180" if turn.period == 360 else "π"
        backward = f"{half} − {phase}" if turn.shift else f"−{phase}"
        parts.append(f"{phase} + {half}" if turn.sign > 0 else backward)
    return f"({', '.join(parts)})" if parts[1:] else parts[0]


def _listed(names: list[str], word: str) -> str:
    shown = names if len(names) <= MOST_NAMED else names[: MOST_NAMED - 1]
    rest = [f"{len(names) - len(shown)} others"] * (len(shown) < len(names))
    return f" {word} ".join([*map(symbol_of, shown), *rest])


def _gathered(doubts: Iterable[Doubt]) -> Iterator[Doubt]:
    """One of a kind for each vector."""
    alike: dict[object, list[Doubt]] = {}
    for doubt in doubts:
        vector = written_name(doubt.about)
        alike.setdefault(doubt if vector == doubt.about else (doubt.kind, vector), []).append(doubt)
    for first, *rest in alike.values():
        more = f" The same holds for {len(rest)} more of {symbol_of(written_name(first.about))}."
        yield replace(first, text=first.text + more) if rest else first


def _cut_off(
    start: Result, marginals: dict[str, Distribution], loose: list[str]
) -> Iterator[Doubt]:
    for name, each in marginals.items():
        if name not in loose and (cuts := cutting_bounds(start, name, each)):
            keys = {bound: key for key, bound in zip(("min", "max"), each.bounds, strict=True)}
            typed = " and ".join(f"{keys[bound]} = {bound:.12g}" for bound in cuts)
            yield Doubt(
                "cut-off",
                f"The posterior for {symbol_of(name)} is cut off by {typed}, which shapes the "
                "result. Widen the range, unless nature forbids it.",
                name,
            )


def _several_modes(
    names: tuple[str, ...], marginals: dict[str, Distribution], found: Symmetries, loose: list[str]
) -> Iterator[Doubt]:
    explained = {names[wrap.index] for wrap in found.wraps}
    sentences, symbols = [], [symbol_of(name) for name in names]
    for flip in found.flips:
        sentences.append(
            f"The sign of {symbols[flip.index]} makes no difference: {_mirror(flip, symbols)} "
            "gives the same fit, so read it as positive."
        )
        explained.update(names[k] for k in (flip.index, *flip.partners))
    for swap in found.swaps:
        terms = [[names[k] for k in term] for term in swap.terms]
        *most, last = (
            f"({', '.join(map(symbol_of, term))})" if term[1:] else symbol_of(term[0])
            for term in terms
        )
        sentences.append(
            f"{', '.join(most)} and {last} can trade places, which gives the same terms "
            "relabelled. Each label's posterior mixes them all, so read the terms in order."
        )
        explained.update(*terms, [] if swap.mirror is None else [names[swap.mirror]])
    sentences += [
        f"{symbol_of(names[wrap.index])} wraps round: values a whole turn apart are one fit, so "
        "read it in one piece."
        for wrap in found.wraps
    ]
    several = [n for n, each in marginals.items() if len(each.modes) > 1]
    if several := [n for n in several if n not in explained and n not in loose]:
        sentences.append(
            f"The posterior for {_listed(several, 'and')} has several modes, "
            "which no single estimate and error bar can describe."
        )
    if sentences:
        yield Doubt("several-modes", " ".join(sentences))
