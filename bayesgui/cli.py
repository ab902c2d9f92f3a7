"""The command line."""

import argparse
import io
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bayesgui.arguments import parse
from bayesgui.batch import batch_sheet, data_files, is_batch_output, outcomes
from bayesgui.files.lessons import find_project, lesson_files, lesson_title
from bayesgui.files.project_file import load_for_other_data, project_at, save
from bayesgui.files.storage import check_writable, sources_of, write_file
from bayesgui.inference.search.peak import finite_or_none
from bayesgui.inference.solve import solve
from bayesgui.model.counting import Counting, Nuisance, counting_of
from bayesgui.model.errors import ImproperPosteriorError, InputError, blame
from bayesgui.model.formula.parser import written_name
from bayesgui.model.lesson import at_step
from bayesgui.model.project import Project
from bayesgui.report.draws import draws_text
from bayesgui.report.limits import expected_text, limit_rows, limits_sheet, sentence
from bayesgui.report.markup import SUFFIXES, table_text
from bayesgui.report.numbers import read_level, read_number
from bayesgui.report.odds import odds_text
from bayesgui.report.outline import MOST_AT_PEAK, outline
from bayesgui.report.rivals import rivals_table_text, rivals_text
from bayesgui.report.text import result_text, robustness_text
from bayesgui.studies.odds import odds
from bayesgui.studies.rivals import compare_rivals
from bayesgui.studies.robustness import parameters_to_check, robustness

BAD_INPUT, IMPROPER = 2, 3


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows is otherwise in a code page that has no minus sign.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        act: Callable[[argparse.Namespace], int | None] = {
            "open": _open,
            "run": _batch if getattr(options, "data", None) else _run,
            "limit": _limit,
            "export": _export,
            "lessons": _lessons,
        }[options.command]
        return act(options) or 0
    except (InputError, ImproperPosteriorError) as error:
        print(f"bayesgui: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else IMPROPER
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        sys.stdout = None
        return 141


def _open(options: argparse.Namespace) -> None:
    from bayesgui.gui.shell.application import launch

    launch(options.file)


def _batch(options: argparse.Namespace) -> int:
    project, dataset = load_for_other_data(options.project, options.dataset)
    project = _with_draws(project, options)
    files = [file for file in data_files(options.data) if not _is_own_output(file)]
    inputs = [*sources_of(project), *files]
    if not files:
        raise InputError("these are all tables of results, not data.", "--data")
    if options.output:
        check_writable(Path(options.output), inputs)
    if dataset:
        print(f"Each file stands for '{dataset}'. --dataset chooses another.", file=sys.stderr)
    done = []
    for each in outcomes(project, dataset, files):
        done.append(each)
        print(f"[{len(done)}/{len(files)}] {each.file}: {each.error or 'done'}", file=sys.stderr)
    if options.json:
        answers = [{"file": each.file, "error": each.error or None} | each.answer for each in done]
        text = json.dumps(answers, indent=2, allow_nan=False) + "\n"
    else:
        text = batch_sheet(project, done).csv()
    write_file(Path(options.output), text, inputs) if options.output else print(text, end="")
    return BAD_INPUT if any(each.error for each in done) else 0


def _is_own_output(file: str) -> bool:
    """A wildcard takes in the table of an earlier run, and the file that this one is sent to."""
    own = is_batch_output(file)
    with suppress(OSError, ValueError, AttributeError):
        own |= os.path.samestat(os.stat(file), os.fstat(sys.stdout.fileno()))
    if own:
        print(f"{file}: passed over, as it is a table of results", file=sys.stderr)
    return own


def _export(options: argparse.Namespace) -> None:
    project, path = find_project(options.project), Path(options.output)
    check_writable(path, sources_of(project))
    if options.step is not None and not 1 <= options.step <= len(project.steps):
        raise InputError(f"there are {len(project.steps)} steps.", "--step")
    if path.suffix.lower() in SUFFIXES and not options.curves:
        chosen = at_step(project, options.step - 1) if options.step else _first_solvable(project)
        if options.view == "rivals":
            text = rivals_table_text(compare_rivals(chosen), chosen.title, path.suffix.lower())
        else:
            text = table_text(solve(chosen), path.suffix.lower())
        write_file(path, text, sources_of(project))
        return
    from bayesgui.gui.export.format import sized
    from bayesgui.gui.startup import start_qt

    start_qt(needs_screen=False)
    from bayesgui.gui.export.exporting import exported

    moving = path.suffix.lower() == ".gif"
    wide = project.steps or options.view == "window" or moving
    form = sized(options.size or ("slide" if wide else "two-columns"))
    look = {key: getattr(options, key) for key in ("dpi", "font", "theme", "transparent", "embed")}
    look = ({"dpi": 96} if moving else {}) | {k: v for k, v in look.items() if v is not None}
    sweep = options.sweep and (
        options.sweep[0],
        (read_number(options.sweep[1]), read_number(options.sweep[2])),
    )
    content = exported(
        project, path, replace(form, **look), options.view or "", options.step or 0, sweep
    )
    write_file(path, content, sources_of(project))


def _run(options: argparse.Namespace) -> None:
    project = _with_draws(_first_solvable(find_project(options.project)), options)
    if options.draws:
        check_writable(Path(options.draws), sources_of(project))
    answer: dict[str, object] = {}
    blocks, result = [], None
    # A model with nothing to estimate can still be compared.
    if project.free or options.draws or not options.rivals:
        result = solve(project, peak_only=options.peak)
        if options.json:
            answer |= result.to_dict()
        else:
            blocks.append(result_text(result))
    if options.robustness:
        studies = [robustness(project, name, result) for name in parameters_to_check(project)]
        answer["robustness"] = {study.name: study.to_dict() for study in studies}
        blocks += [robustness_text(project, study) for study in studies]
    if result and options.odds:
        found = odds(result, _free_name(project, options.odds))
        log_odds = found.log_odds and finite_or_none(found.log_odds)
        answer["odds"] = {"parameter": found.name, "null": found.null, "log_odds": log_odds}
        blocks.append(odds_text(found))
    if options.rivals:
        rivalry = compare_rivals(project, result)
        answer["rivals"] = rivalry.to_dict()
        blocks.append(rivals_text(rivalry))
    elif project.rivals:
        blocks.append("This project has rival models. To compare them, add --rivals.")
    if result and options.draws:
        path = Path(options.draws)
        write_file(path, draws_text(result, path.suffix), sources_of(project))
    print(json.dumps(answer, indent=2, allow_nan=False) if options.json else "\n\n".join(blocks))


def _with_draws(project: Project, options: argparse.Namespace) -> Project:
    wanted = options.effective_draws
    return project if wanted is None else project.with_report(draws=wanted)


def _first_solvable(project: Project) -> Project:
    """A lesson's result is that of its first step with something to solve."""
    steps = (at_step(project, index) for index in range(len(project.steps)))
    return next((step for step in steps if step.free), project)


def _lessons(options: argparse.Namespace) -> None:
    lessons = [{"name": name, "title": lesson_title(name)} for name in lesson_files()]
    lines = (f"{k:>2}  {each['name']:<16}{each['title']}" for k, each in enumerate(lessons, 1))
    print(json.dumps(lessons, indent=2) if options.json else "\n".join(lines))


def _free_name(project: Project, name: str) -> str:
    if name not in (names := outline(project).free_scalars):
        what = "a single" if written_name(name) in project.free else "a"
        hint = f" Use one of {', '.join(names[:MOST_AT_PEAK])}." * bool(names)
        raise InputError(f"'{name}' is not {what} free parameter.{hint}", "--odds")
    return name


def _limit(options: argparse.Namespace) -> None:
    from bayesgui.studies.limits.comparison import compare
    from bayesgui.studies.limits.repeats import Repeats

    def nuisance(option: str) -> Nuisance:
        with blame(f"--{option}"):
            first, *rest = re.split(r"\+/?-|±", getattr(options, option) or "0", maxsplit=1)
            value = read_number(first)
            return Nuisance(value, read_number(rest[0], value) if rest else 0, options.distribution)

    background = (
        Nuisance.from_sideband(*options.sideband) if options.sideband else nuisance("background")
    )
    if not options.events >= 0 or not options.events.is_integer():
        raise InputError(f"must be a whole count, not {options.events:g}.", "--events")
    with blame("--level"):
        level = read_level(options.level)
    sensitivity = nuisance("sensitivity")
    if options.sideband and options.distribution != "gamma" and not sensitivity.sd:
        raise InputError("has no effect: a sideband gives a gamma background.", "--distribution")
    project = Counting(options.events, background, sensitivity).project(level)
    result = solve(project)
    comparison, expected = compare(result), Repeats(project).expected()
    said = sentence(result, comparison.experiment)
    if options.save:
        if (old := project_at(Path(options.save))) and not counting_of(old):
            raise InputError(f"{options.save} holds another analysis. Choose a new name.", "--save")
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
