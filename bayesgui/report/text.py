"""A result for the terminal."""

from bayesgui.inference.result import Result
from bayesgui.inference.robustness import Robustness
from bayesgui.model.project import Project
from bayesgui.report.statement import statement
from bayesgui.report.tables import marginals_sheet, peak_sheet, robustness_sheet


def result_text(result: Result) -> str:
    said = [statement(result, name) for name in result.marginals]
    width = max((len(each.headline) for each in said), default=0)
    blocks = [
        "".join(c for c in result.project.title if c.isprintable()),
        "\n".join(f"{each.headline.ljust(width)}   ({each.basis})" for each in said),
        marginals_sheet(result).plain() if said else "",
        peak_sheet(result).plain(),
        "\n".join(f"Doubt: {doubt.text}" for doubt in result.doubts),
    ]
    return "\n\n".join(filter(None, blocks))


def robustness_text(project: Project, study: Robustness) -> str:
    return f"Priors for {study.name}\n{robustness_sheet(project, study).plain()}\n{study.verdict}"
