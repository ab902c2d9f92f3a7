"""The command line."""

import argparse
import io
import json
import sys
from collections.abc import Sequence

from bayesgui import __version__
from bayesgui.files.project_file import load
from bayesgui.inference.robustness import parameters_to_check, robustness
from bayesgui.inference.solve import solve
from bayesgui.model.errors import ImproperPosteriorError, InputError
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
        return options.act(options) or 0
    except (InputError, ImproperPosteriorError) as error:
        print(f"bayesgui: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else IMPROPER
    except KeyboardInterrupt:
        return 130


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        "bayesgui",
        description="Bayesian parameter estimation and limits. With no command, opens the window.",
        epilog="Exit status: 0 for an answer, 2 for bad input, 3 for an improper posterior.",
    )
    parser.add_argument("--version", action="version", version=f"bayesgui {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")

    command = commands.add_parser("open", help="open the window (the word can be left out)")
    command.add_argument("file", nargs="?", help="a project or a data file")
    command.set_defaults(act=_open)

    command = commands.add_parser("run", help="print a project's result")
    command.add_argument("project")
    depth = command.add_mutually_exclusive_group()
    depth.add_argument("--peak", action="store_true", help="stop at the maximum and its error bars")
    depth.add_argument("--robustness", action="store_true", help="also try several priors")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(act=_run)
    return parser, list(commands.choices)


def _open(options: argparse.Namespace) -> None:
    from bayesgui.gui.application import launch

    launch(options.file)


def _run(options: argparse.Namespace) -> None:
    project = load(options.project)
    result = solve(project, peak_only=options.peak)
    names = parameters_to_check(project) if options.robustness else []
    studies = [robustness(project, name, result) for name in names]
    if options.json:
        extra = {"robustness": {each.name: each.to_dict() for each in studies}} if studies else {}
        print(json.dumps(result.to_dict() | extra, indent=2, allow_nan=False))
    else:
        print(result_text(result), *(robustness_text(project, s) for s in studies), sep="\n\n")
