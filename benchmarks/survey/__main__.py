"""Solve random problems whose truth is drawn from the prior, and check each answer.

Problems go round the families, and then on to the next seed. To repeat one:
python -m benchmarks.survey --families nightly --seed 7 -n 1
The exit status is 1 if anything fails.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from benchmarks.survey.families import FAMILIES
from benchmarks.survey.scatter import FEWEST_SEEDS, Repeats, faults, ratio_table, repeat
from benchmarks.survey.table import failure_line, summary, uneven_ranks
from benchmarks.survey.verdicts import Outcome, Verdict, judge

T = TypeVar("T")
Job = tuple[str, int]  # a family and a seed


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.survey",
        description=__doc__,
        epilog=f"The families: {' '.join(FAMILIES)}",
    )
    add = parser.add_argument
    add("-n", "--problems", type=positive, help="how many in all (default: one for each family)")
    add("--seed", type=int, default=0, help="the first seed (default: 0)")
    add("--families", nargs="+", choices=FAMILIES, default=[*FAMILIES], metavar="NAME")
    add("--processes", type=positive, default=1, help="(default: 1)")
    add("--cap", type=float, default=10, help="CPU seconds for each solve (default: 10)")
    add("--again", action="store_true", help="compare with another seed, started at the truth")
    add("--save", type=Path, metavar="DIR", help="write each failure there as a project file")
    add(
        "--scatter",
        type=int,
        nargs="?",
        const=20,
        metavar="SEEDS",
        help="instead, hold Monte Carlo errors against the scatter over seeds (default: 20)",
    )
    options = parser.parse_args(arguments)
    if options.scatter is not None and options.scatter < FEWEST_SEEDS:
        parser.error(f"argument --scatter: needs at least {FEWEST_SEEDS} seeds")
    if options.scatter and (options.again or options.save):
        parser.error("argument --scatter: not allowed with --again or --save")
    if options.seed < 0:
        parser.error("argument --seed: must not be negative")
    return options


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def each_of(
    work: Callable[[argparse.Namespace, Job], T], options: argparse.Namespace
) -> Iterator[T]:
    names = [*dict.fromkeys(options.families)]
    turns = (divmod(turn, len(names)) for turn in range(options.problems or len(names)))
    jobs = [(names[place], options.seed + lap) for lap, place in turns]
    # Idle BLAS threads spin, which would count as CPU time.
    if options.processes == 1:
        with threadpool_limits(1):
            yield from map(partial(work, options), jobs)
    else:
        with Pool(options.processes, threadpool_limits, (1,)) as pool:
            yield from pool.imap(partial(work, options), jobs)


def judged(options: argparse.Namespace, job: Job) -> Outcome:
    problem = FAMILIES[job[0]].draw(job[1])
    outcome = judge(problem, options.cap, options.again)
    if options.save and outcome.verdict != Verdict.RIGHT:
        problem.save(options.save, failure_line(outcome))
    return outcome


def survey(options: argparse.Namespace) -> bool:
    outcomes = []
    for outcome in each_of(judged, options):
        outcomes.append(outcome)
        if outcome.verdict != Verdict.RIGHT:
            print(failure_line(outcome), flush=True)
    print("", *summary(outcomes), sep="\n")
    return all(each.verdict == Verdict.RIGHT for each in outcomes) and not uneven_ranks(outcomes)


def repeated(options: argparse.Namespace, job: Job) -> Repeats:
    return repeat(FAMILIES[job[0]].draw(job[1]), options.scatter, options.cap)


def survey_scatter(options: argparse.Namespace) -> bool:
    problems = [*each_of(repeated, options)]
    found = [*faults(problems)]
    print(*found, "", *ratio_table(problems), sep="\n")
    return not found


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    return int(not (survey_scatter if options.scatter else survey)(options))


if __name__ == "__main__":
    sys.exit(main())
