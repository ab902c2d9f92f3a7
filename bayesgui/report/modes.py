"""Several modes, and terms in order, as words and tables."""

from collections.abc import Callable

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.inference.summaries.modes import Mode, Modes
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.report.numbers import chance, last_place, pattern, rounded
from bayesgui.report.sheet import Sheet

MOST_ROWS = 12
EQUAL = 1e-3  # in log likelihood, between fits that are equally good


def modes_blocks(result: Result, numbers: Callable[[Result], str]) -> list[str]:
    """What goes before the whole posterior's numbers. `numbers` words a result's marginals."""
    modes, blocks = result.modes, []
    if modes.symmetries:
        blocks.append(f"{modes.in_order.doubts[0].text}\n{numbers(modes.in_order)}")
    if modes.listed:
        blocks.append(f"{modes_heading(modes)}\n{modes_sheet(modes).plain()}")
    if blocks:
        kind = "with either sign" if modes.symmetries.flips else "within its bounds"
        kind = "as labelled" if modes.symmetries.swaps else kind
        blocks.append(f"The whole posterior{f', {kind}' * bool(modes.symmetries)}:")
    return blocks


def modes_heading(modes: Modes) -> str:
    count, heights = len(modes.listed), [mode.peak.log_likelihood for mode in modes.listed]
    if count == 1:
        return "One mode stands out. The mean ± sd within it:"
    how = "fit the data equally well" if np.ptp(heights) < EQUAL else "stand out"
    return f"{count} modes {how}. The mean ± sd within each:"


def modes_sheet(modes: Modes) -> Sheet:
    names, shown = modes.whole.peak.names, modes.listed[:MOST_ROWS]
    rows = [
        (
            str(rank),
            probability_text(mode),
            *(_estimate(mode, name) for name in names),
            rounded(mode.peak.log_likelihood, -2),
        )
        for rank, mode in enumerate(shown, 1)
    ]
    others, blank = modes.listed[MOST_ROWS:], [""] * (len(names) + 1)
    if others:
        rows.append((f"{len(others)} more", f"{sum(m.probability for m in others):.1%}", *blank))
    if modes.elsewhere >= 0.0005:
        rows.append(("elsewhere", f"{modes.elsewhere:.1%}", *blank))
    return Sheet(("mode", "probability", *map(symbol_of, names), "best ln L"), tuple(rows))


def probability_text(mode: Mode) -> str:
    if not mode.error:
        return f"{mode.probability:.1%}"
    place = max(last_place(100 * mode.error, 1), -2)
    return f"({pattern('{} ± {}', [100 * mode.probability, 100 * mode.error], place)})%"


def mode_places(modes: Modes) -> list[str]:
    """Where each lies, by as few parameters as tell them all apart."""

    def place(mode: Mode, name: str) -> str:
        mean, sd = mode.estimates[name]
        return f"{symbol_of(name)} ≈ {rounded(mean, last_place(sd, 1))}"

    return [", ".join(place(mode, name) for name in modes.telling) for mode in modes.listed]


def mode_title(modes: Modes, mode: Mode) -> str:
    return f"mode {modes.listed.index(mode) + 1} ({chance(mode.probability)})"


def mode_details(mode: Mode) -> str:
    lines = [f"{symbol_of(name)} = {_estimate(mode, name)}" for name in mode.estimates]
    return "\n".join([f"probability {probability_text(mode)}", *lines])


def _estimate(mode: Mode, name: str) -> str:
    mean, sd = mode.estimates[name]
    return pattern("{} ± {}", [mean, sd], last_place(sd))
