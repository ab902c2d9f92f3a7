"""The command line."""

import argparse
import io
import json
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bayesgui import __version__
from bayesgui.batch import run_batch
from bayesgui.files.lessons import find_project, lesson_files, lesson_title
from bayesgui.files.project_file import load_without_data, save
from bayesgui.files.storage import write_bytes
from bayesgui.inference.odds import odds
from bayesgui.inference.peak import finite_or_none
from bayesgui.inference.robustness import parameters_to_check, robustness
from bayesgui.inference.solve import solve
from bayesgui.model.counting import SHAPES, Counting, Nuisance
from bayesgui.model.errors import ImproperPosteriorError, InputError, blame
from bayesgui.model.lesson import at_step
from bayesgui.model.project import Project
from bayesgui.report.draws import draws_csv
from bayesgui.report.limits import expected_text, limit_rows, limits_sheet, sentence
from bayesgui.report.markup import SUFFIXES, table_text
from bayesgui.report.numbers import read_level, read_number
from bayesgui.report.odds import odds_text
from bayesgui.report.text import result_text, robustness_text

BAD_INPUT, IMPROPER = 2, 3


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser, commands = _parser()
    if not words or words[0] not in [*commands, "-h", "--help", "--version"]:
        words.insert(0, "open")
    options = parser.parse_args(words)
    try:
        return (_batch if getattr(options, "data", None) else options.act)(options) or 0
    except (InputError, ImproperPosteriorError) as error:
        print(f"bayesgui: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else IMPROPER
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        sys.stdout = None
        return 141


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        "bayesgui",
        description="Bayesian parameter estimation and limits. With no command, opens the window.",
        epilog="Exit status: 0 for an answer, 2 for bad input, 3 for an improper posterior.",
    )
    parser.add_argument("--version", action="version", version=f"bayesgui {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")

    command = commands.add_parser("open", help="open the window (the word can be left out)")
    command.add_argument("file", nargs="?", help="a project, a data file or a lesson")
    command.set_defaults(act=_open)

    command = commands.add_parser("run", help="print a project's result")
    command.add_argument("project")
    depth = command.add_mutually_exclusive_group()
    depth.add_argument("--peak", action="store_true", help="stop at the maximum and its error bars")
    depth.add_argument("--robustness", action="store_true", help="also try several priors")
    depth.add_argument("--odds", metavar="NAME", help="also give the odds against NAME = 0")
    depth.add_argument(
        "--data", nargs="+", metavar="FILE", help="apply it to each file, and write one CSV"
    )
    command.add_argument(
        "-o", "--output", metavar="FILE", help="with --data: the CSV (default: standard output)"
    )
    command.add_argument("--draws", metavar="FILE", help="write draws from the posterior as CSV")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(act=_run)

    command = commands.add_parser("limit", help="limits for a counting experiment, mean A * s + b")
    command.add_argument("--events", type=float, required=True, metavar="N")
    source = command.add_mutually_exclusive_group()
    source.add_argument("--background", default="0", metavar="B[+-SD]", help="SD may end in %%")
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
    command.set_defaults(act=_limit)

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
        "--view", default="", help="a page, a plot such as joint, page/plot, or window"
    )
    command.add_argument("--size", help="slide, column, two-columns, or such as 12x9cm")
    command.add_argument("--dpi", type=float)
    command.add_argument("--font", type=float, metavar="POINTS")
    command.add_argument("--theme", default="light", help="light, dark or high-contrast")
    command.add_argument("--transparent", action="store_true")
    command.add_argument(
        "--embed", action="store_true", help="put the project, with its data, in the PNG or SVG"
    )
    command.add_argument("--step", type=int, default=0, metavar="N", help="one step of a lesson")
    command.add_argument(
        "--sweep", nargs=3, metavar=("NAME", "FROM", "TO"), help="for a GIF: the parameter to move"
    )
    command.add_argument("--curves", action="store_true", help="for a CSV: the plotted curves")
    command.set_defaults(act=_export)

    command = commands.add_parser("lessons", help="list the lessons")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(act=_lessons)
    return parser, list(commands.choices)


def _open(options: argparse.Namespace) -> None:
    from bayesgui.gui.application import launch

    launch(options.file)


def _batch(options: argparse.Namespace) -> int:
    sheet = run_batch(
        load_without_data(options.project), options.data, partial(print, file=sys.stderr)
    )
    if options.output:
        write_bytes(Path(options.output), sheet.csv().encode(errors="replace"))
    else:
        print(sheet.csv(), end="")
    return BAD_INPUT if any(row[-1] for row in sheet.rows) else 0


def _export(options: argparse.Namespace) -> None:
    project, path = find_project(options.project), Path(options.output)
    if path.suffix.lower() in SUFFIXES and not options.curves:
        write_bytes(path, table_text(solve(_first_solvable(project)), path.suffix.lower()).encode())
        return
    from bayesgui.gui.export.format import sized
    from bayesgui.gui.startup import start_qt

    start_qt(needs_screen=False)
    from bayesgui.gui.export.exporting import exported

    wide = project.steps or options.view == "window" or path.suffix.lower() == ".gif"
    form = sized(options.size or ("slide" if wide else "two-columns"))
    dpi = options.dpi or (96 if path.suffix.lower() == ".gif" else form.dpi)
    form = replace(
        form,
        dpi=dpi,
        font=options.font or form.font,
        theme=options.theme,
        transparent=options.transparent,
        embed=options.embed,
    )
    sweep = options.sweep and (
        options.sweep[0],
        (read_number(options.sweep[1]), read_number(options.sweep[2])),
    )
    write_bytes(path, exported(project, path, form, options.view, options.step, sweep))


def _run(options: argparse.Namespace) -> None:
    project = _first_solvable(find_project(options.project))
    result = solve(project, peak_only=options.peak)
    names = parameters_to_check(project) if options.robustness else []
    studies = [robustness(project, name, result) for name in names]
    found = odds(result, _free_name(project, options.odds)) if options.odds else None
    if options.draws:
        write_bytes(Path(options.draws), draws_csv(result).encode())
    if options.json:
        extra: dict[str, object] = (
            {"robustness": {s.name: s.to_dict() for s in studies}} if studies else {}
        )
        if found:
            log_odds = found.log_odds and finite_or_none(found.log_odds)
            extra["odds"] = {"parameter": found.name, "null": found.null, "log_odds": log_odds}
        print(json.dumps(result.to_dict() | extra, indent=2, allow_nan=False))
    else:
        more = [robustness_text(project, s) for s in studies] + (
            [odds_text(found)] if found else []
        )
        print(result_text(result), *more, sep="\n\n")


def _first_solvable(project: Project) -> Project:
    """A lesson's result is that of its first step with something to solve."""
    steps = (at_step(project, index) for index in range(len(project.steps)))
    return next((step for step in steps if step.free), project)


def _lessons(options: argparse.Namespace) -> None:
    lessons = [{"name": name, "title": lesson_title(name)} for name in lesson_files()]
    lines = (f"{k:>2}  {each['name']:<16}{each['title']}" for k, each in enumerate(lessons, 1))
    print(json.dumps(lessons, indent=2) if options.json else "\n".join(lines))


def _free_name(project: Project, name: str) -> str:
    if name not in project.free:
        raise InputError(
            f"'{name}' is not a free parameter. Use one of {', '.join(project.free)}.", "--odds"
        )
    return name


def _limit(options: argparse.Namespace) -> None:
    from bayesgui.inference.limits.comparison import compare
    from bayesgui.inference.limits.repeats import Repeats

    def nuisance(option: str) -> Nuisance:
        with blame(f"--{option}"):
            first, *rest = re.split(r"\+/?-|±", getattr(options, option), maxsplit=1)
            value = read_number(first)
            return Nuisance(value, read_number(rest[0], value) if rest else 0, options.distribution)

    background = (
        Nuisance.from_sideband(*options.sideband) if options.sideband else nuisance("background")
    )
    if not options.events >= 0 or not options.events.is_integer():
        raise InputError(f"must be a whole count, not {options.events:g}.", "--events")
    with blame("--level"):
        level = read_level(options.level)
    project = Counting(options.events, background, nuisance("sensitivity")).project(level)
    result = solve(project)
    comparison, expected = compare(result), Repeats(project).expected()
    said = sentence(result, comparison.experiment)
    if options.save:
        save(project, options.save)
    if options.json:
        priors = {name: project.parameters[name].prior for name in project.free}
        bands = {key: finite_or_none(value) for key, value in expected.items()}
        extra = comparison.to_dict() | {"priors": priors, "expected": bands, "sentence": said}
        print(json.dumps(result.to_dict() | extra, indent=2, allow_nan=False))
    else:
        doubts = [f"Doubt: {d.text}" for d in result.doubts if d.kind != "on-boundary"]
        print(
            said,
            limits_sheet(limit_rows(result, comparison)).plain(),
            expected_text(expected),
            *doubts,
            sep="\n\n",
        )
