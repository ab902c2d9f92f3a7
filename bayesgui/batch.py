"""One project applied to many data files."""

from collections.abc import Callable, Sequence

from bayesgui.files.data_file import read_data
from bayesgui.inference.solve import solve
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project
from bayesgui.report.sheet import Sheet

SUMMARIES = ("mean", "sd", "median", "lower", "upper")


def run_batch(project: Project, files: Sequence[str], note: Callable[[str], object]) -> Sheet:
    """A row for each file. One that fails has its reason in the last cell."""
    names, rows = [*project.free, *project.derived], []
    header = (
        "file",
        "points",
        *(f"{n}_{s}" for n in names for s in SUMMARIES),
        "log_evidence",
        "doubts",
        "error",
    )
    for count, file in enumerate(files, 1):
        try:
            answer = solve(_on(project, file)).to_dict()
        except (InputError, ImproperPosteriorError) as error:
            rows.append((file, *[""] * (len(header) - 2), str(error)))
        else:
            numbers = [
                answer["data"]["points"],
                *(answer["parameters"][n][s] for n in names for s in SUMMARIES),
                answer["log_evidence"],
            ]
            doubts = " ".join(dict.fromkeys(doubt["kind"] for doubt in answer["doubts"]))
            rows.append(
                (file, *("" if value is None else repr(value) for value in numbers), doubts, "")
            )
        note(f"[{count}/{len(files)}] {file}: {rows[-1][-1] or 'done'}")
    return Sheet(header, tuple(rows))


def _on(project: Project, file: str) -> Project:
    old = project.data
    new = read_data(file, old.columns, old.object, old.events)
    return project.replace(
        data=new.replace(range=old.range, exclude=old.exclude, bins=old.bins, rebin=old.rebin)
    )
