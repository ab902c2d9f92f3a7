"""The commands and their options. None is ever passed over in silence."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayesgui.model.counting import SHAPES
from bayesgui.model.errors import InputError
from bayesgui.model.sections import MOST_DRAWS
from bayesgui.report.markup import SUFFIXES
from bayesgui.version import VERSION

_LOOK = ("size", "dpi", "font", "theme")
_RASTER_OR_VECTOR = ("view", *_LOOK, "transparent")
# The options of `export` that each kind of file has a use for, besides --step.
_USED_BY = {
    ".png": (*_RASTER_OR_VECTOR, "embed"),
    ".svg": (*_RASTER_OR_VECTOR, "embed"),
    ".pdf": _RASTER_OR_VECTOR,
    ".gif": ("view", *_LOOK, "sweep"),
    "curves": ("view", "curves"),
    **dict.fromkeys(SUFFIXES, ()),
}


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given:
            raise InputError("is given twice. Give it once.", option or self.dest)
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.register("action", None, _Once)


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parser()
    named = bool(words) and words[0] in [*commands, "-h", "--help", "--version"]
    options = parser.parse_args(words if named else ["open", *words])
    for key, value in vars(options).items():
        if value == "" and key != "view":
            raise InputError("is empty.", f"--{key}")
    if options.command == "run":
        _check_run(options)
    if options.command == "export":
        _check_export(options)
    return options


def _check_run(options: argparse.Namespace) -> None:
    if options.output and not options.data:
        raise InputError(
            "goes with --data. For one result as a table, use: bayesgui export PROJECT -o FILE",
            "-o",
        )
    if options.dataset and not options.data:
        raise InputError("goes with --data.", "--dataset")
    if options.draws and options.data:
        raise InputError("holds one posterior, so it cannot go with --data.", "--draws")
    if options.effective_draws is not None:
        if not 0 <= options.effective_draws <= MOST_DRAWS:
            raise InputError(f"must be from 0 (automatic) to {MOST_DRAWS}.", "--effective-draws")
        if options.peak and not options.draws:
            raise InputError("has no effect with --peak, which draws nothing.", "--effective-draws")


def _check_export(options: argparse.Namespace) -> None:
    suffix = Path(options.output).suffix.lower()
    if suffix not in _USED_BY:
        kinds = ", ".join(kind for kind in _USED_BY if kind != "curves")
        raise InputError(f"the name must end in one of {kinds}.", "-o")
    used = _USED_BY["curves" if options.curves and suffix == ".csv" else suffix]
    if suffix in SUFFIXES and options.view == "rivals":
        used = (*used, "view")
    for name in dict.fromkeys(name for names in _USED_BY.values() for name in names):
        value = getattr(options, name)
        if name not in used and value is not None and value is not False:
            raise InputError(f"has no effect on this {suffix} file. Leave it out.", f"--{name}")


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = _Parser(
        "bayesgui",
        description="Bayesian parameter estimation and limits. With no command, opens the window.",
        epilog="Exit status: 0 for an answer, 2 for bad input, 3 for an improper posterior.",
    )
    parser.add_argument("--version", action="version", version=f"bayesgui {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    command = commands.add_parser("open", help="open the window (the word can be left out)")
    command.add_argument("file", nargs="?", help="a project, a data file or a lesson")

    command = commands.add_parser("run", help="print a project's result")
    command.add_argument("project")
    depth = command.add_mutually_exclusive_group()
    depth.add_argument("--peak", action="store_true", help="stop at the maximum and its error bars")
    depth.add_argument("--robustness", action="store_true", help="also try several priors")
    depth.add_argument("--odds", metavar="NAME", help="also give the odds against NAME = 0")
    depth.add_argument("--rivals", action="store_true", help="also compare with the rival models")
    depth.add_argument(
        "--data",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="apply it to each file, and write one table",
    )
    command.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="with --data: where the table goes (default: standard output)",
    )
    command.add_argument(
        "--dataset", metavar="NAME", help="with --data: the one to replace (default: the first)"
    )
    command.add_argument(
        "--draws", metavar="FILE", help="write draws from the posterior: CSV, or .json for ArviZ"
    )
    command.add_argument(
        "--effective-draws",
        type=int,
        metavar="N",
        help="if it is sampled, draw this many; four times as many halve the Monte Carlo errors",
    )
    command.add_argument("--json", action="store_true", help="print JSON")

    command = commands.add_parser("limit", help="limits for a counting experiment, mean A * s + b")
    command.add_argument("--events", type=float, required=True, metavar="N")
    source = command.add_mutually_exclusive_group()
    source.add_argument("--background", metavar="B[+-SD]", help="SD may end in %% (default: 0)")
    source.add_argument(
        "--sideband",
        type=float,
        nargs=2,
        metavar=("COUNT", "RATIO"),
        help="the background from a sideband RATIO times larger",
    )
    command.add_argument("--sensitivity", default="1", metavar="A[+-SD]")
    command.add_argument(
        "--distribution",
        choices=SHAPES[:3],
        default="gamma",
        help="of the uncertainties (default: gamma)",
    )
    command.add_argument(
        "--level", default="0.9", metavar="L", help="0.9 (the default), 95%% or 2sigma"
    )
    command.add_argument("--save", metavar="PROJECT", help="also write it as a project file")
    command.add_argument("--json", action="store_true", help="print JSON")

    command = commands.add_parser("export", help="write a figure or a table, with no display")
    command.add_argument("project", help="a project file or a lesson")
    command.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help=".png .svg .pdf .gif, or a table: .md .tex .csv",
    )
    command.add_argument(
        "--view", help="a page, a plot such as joint, page/plot, or window; for a table, rivals"
    )
    command.add_argument("--size", help="slide, column, two-columns, or such as 12x9cm")
    command.add_argument("--dpi", type=float)
    command.add_argument("--font", type=float, metavar="POINTS")
    command.add_argument("--theme", help="light (the default), dark or high-contrast")
    command.add_argument("--transparent", action="store_true")
    command.add_argument(
        "--embed", action="store_true", help="put the project, with its data, in the PNG or SVG"
    )
    command.add_argument("--step", type=int, metavar="N", help="one step of a lesson")
    command.add_argument(
        "--sweep", nargs=3, metavar=("NAME", "FROM", "TO"), help="for a GIF: the parameter to move"
    )
    command.add_argument("--curves", action="store_true", help="for a CSV: the plotted curves")

    command = commands.add_parser("lessons", help="list the lessons")
    command.add_argument("--json", action="store_true", help="print JSON")
    return parser, list(commands.choices)
