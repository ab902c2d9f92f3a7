"""The survey's findings, as text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.survey.checks import FALSE_ALARM, FEWEST_RANKS, RAREST_RANK, uniformity
from benchmarks.survey.verdicts import Outcome, Verdict

ALL = "all"
_HEADS = ("right", "wrong", "unconv", "refused", "crashed", "timeout")
_LONGEST_REASON = 200


def failure_line(outcome: Outcome) -> str:
    reason = f": {outcome.reason[:_LONGEST_REASON]}" if outcome.reason else ""
    return f"{outcome.family} {outcome.seed}: {outcome.verdict}{reason}"


def rank_groups(outcomes: Sequence[Outcome]) -> dict[str, list[float]]:
    """One problem's ranks are correlated, so no group takes more than one of them."""
    groups = defaultdict(list)
    for turn, outcome in enumerate(each for each in outcomes if each.ranks):
        for name, rank in outcome.ranks.items():
            groups[f"{outcome.family} {name}"].append(rank)
        groups[ALL].append([*outcome.ranks.values()][(turn + outcome.seed) % len(outcome.ranks)])
    return groups


def uneven_ranks(outcomes: Sequence[Outcome]) -> dict[str, float]:
    chances, least = uniformity(rank_groups(outcomes))
    return {name: chance for name, chance in chances.items() if not chance > least}


def summary(outcomes: Sequence[Outcome]) -> Iterator[str]:
    chances, least = uniformity(rank_groups(outcomes))
    heads = "".join(f"{head:>8}" for head in _HEADS)
    yield f"{'family':<18}{heads}{'median s':>10}{'worst s':>9}{'KS p':>9}"
    for family in (*dict.fromkeys(each.family for each in outcomes), ALL):
        own = [each for each in outcomes if family in (each.family, ALL)]
        counts, seconds = Counter(each.verdict for each in own), [each.seconds for each in own]
        tests = [chance for name, chance in chances.items() if name.split()[0] == family]
        cells = "".join(f"{counts[verdict] or '.':>8}" for verdict in Verdict)
        chance = f"{min(tests):.2g}" if tests else "."
        yield f"{family:<18}{cells}{median(seconds):>10.2f}{max(seconds):>9.2f}{chance:>9}"
    right = sum(each.verdict == Verdict.RIGHT for each in outcomes)
    by_chance = 2 * RAREST_RANK * sum(len(each.ranks) for each in outcomes)
    yield f"\n{right} of {len(outcomes)} right ({right / len(outcomes):.1%})."
    yield f"A rank within {RAREST_RANK:g} of 0 or 1 is wrong. Chance gives {by_chance:.2g} of them."
    yield (
        f"KS p is the least among a family's parameters with {FEWEST_RANKS} ranks or more. "
        f"It fails below {least:.2g}, which is {FALSE_ALARM:g} over {len(chances)} tests."
    )
    for name, chance in uneven_ranks(outcomes).items():
        yield f"{name}: the ranks are not uniform (p = {chance:.2g})"
