"""The chains beside nutpie, to 10,000 effective draws of the worst parameter.

    python benchmarks/chains.py [--nutpie PYTHON]

PYTHON is an interpreter that has nutpie and PyMC. Each program runs in a process of its own.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

AIM, REPEATS = 10_000, 3
PROJECTS = {
    "radon": """
        model = { expected = "a + b1 * uranium + b2 * floor", noise = "gaussian", width = "s" }
        [parameters]
        a = { per = "group", prior = "normal(mu, tau)" }
        mu.prior = "normal(0, 10)"
        b1.prior = "normal(0, 10)"
        b2.prior = "normal(0, 10)"
        tau = { min = 0, prior = "normal(0, 1)" }
        s = { min = 0, prior = "normal(0, 1)" }
    """,
    "binomial": """
        model = { expected = "trials / (1 + exp(-(a + b1 * dose)))", noise = "binomial" }
        [parameters]
        a = { per = "group", prior = "normal(mu, tau)" }
        mu.prior = "normal(0, 10)"
        b1.prior = "normal(0, 10)"
        tau = { min = 0, prior = "normal(0, 1)" }
    """,
}


def columns(kind: str, groups: int, rows: int) -> dict[str, np.ndarray]:
    generator = np.random.default_rng(1)
    sizes = generator.lognormal(0, 1, groups)
    extra = generator.choice(groups, rows - groups, p=sizes / sizes.sum())
    group = np.sort(np.concatenate([np.arange(groups), extra]))
    if kind == "radon":
        uranium, floor = generator.normal(0, 0.4, groups)[group], generator.random(rows) < 0.17
        mean = generator.normal(1.4, 0.15, groups)[group] + 0.8 * uranium - 0.6 * floor
        y = generator.normal(mean, 0.73)
        return {"group": group, "uranium": uranium, "floor": floor * 1.0, "y": y}
    trials, dose = generator.integers(5, 80, rows), generator.normal(size=rows)
    odds = np.exp(generator.normal(-0.5, 0.4, groups)[group] + 0.6 * dose)
    y = generator.binomial(trials, odds / (1 + odds))
    return {"group": group, "trials": trials, "dose": dose, "y": y}


SIZES = {"radon": (85, 919), "binomial": (50, 100)}


def written(kind: str, groups: int, rows: int, folder: Path) -> Path:
    table = columns(kind, groups, rows)
    cells = np.column_stack(list(table.values()))
    np.savetxt(folder / "data.csv", cells, "%.10g", ",", header=",".join(table), comments="")
    path = folder / "project.toml"
    path.write_text('format = 2\ndata.file = "data.csv"\n' + PROJECTS[kind])
    return path


def ours(kind: str, folder: Path) -> str:
    path, runs = written(kind, *SIZES[kind], folder), []
    # With its bytecode kept, as it is once installed. The first run writes that.
    installed = {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    for _ in range(1 + REPEATS):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        command = [sys.executable, "-m", "bayesgui", "run", str(path), "--json"]
        answer = json.loads(subprocess.check_output(command, env=os.environ | installed))
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append((wall, sum(after[:2]) - sum(before[:2])))
    (wall, cpu), tau = np.min(runs, axis=0), answer["parameters"]["tau"]
    return (
        f"whole command {wall:.2f} s ({cpu:.2f} s of CPU), "
        f"{answer['monte_carlo']['effective_draws']} effective, tau = {tau['mean']} ± {tau['sd']}"
    )


def nutpies(kind: str) -> str:
    """Not centred, with a chain for each core, and with just as many draws as it needs."""
    clocks = lambda: np.array([time.perf_counter(), sum(os.times()[:4])])  # noqa: E731
    start = clocks()
    import arviz
    import nutpie
    import pymc

    table = columns(kind, *SIZES[kind])
    with pymc.Model() as model:
        mu, b1, tau = pymc.Normal("mu", 0, 10), pymc.Normal("b1", 0, 10), pymc.HalfNormal("tau", 1)
        a = pymc.Deterministic("a", mu + tau * pymc.Normal("z", shape=SIZES[kind][0]))
        a = a[table["group"]]
        if kind == "radon":
            mean = a + b1 * table["uranium"] + pymc.Normal("b2", 0, 10) * table["floor"]
            pymc.Normal("y", mean, pymc.HalfNormal("s", 1), observed=table["y"])
        else:
            pymc.Binomial("y", table["trials"], logit_p=a + b1 * table["dose"], observed=table["y"])
    compiled, chains = nutpie.compile_pymc_model(model), os.cpu_count() or 1
    preparing, draws, runs = clocks() - start, AIM // chains, []
    for seed in range(1 + REPEATS):
        start = clocks()
        trace = nutpie.sample(compiled, draws=draws, chains=chains, seed=seed, progress_bar=False)
        spent, sizes = clocks() - start, arviz.ess(trace)
        worst = min(float(sizes[name].min()) for name in sizes.data_vars if name != "z")
        runs.append(spent * AIM / worst)
        draws = round(draws * AIM / worst)
    sampling, tau = np.min(runs[1:], axis=0), np.asarray(trace.posterior["tau"])
    whole = preparing + sampling
    return (
        f"sampling {sampling[0]:.2f} s ({sampling[1]:.2f} s of CPU), whole run {whole[0]:.1f} s "
        f"({whole[1]:.1f} s of CPU), tau = {tau.mean():.3f} ± {tau.std():.3f}"
    )


def scaling(folder: Path) -> None:
    import bayesgui
    from bayesgui.inference.chains.density import Density
    from bayesgui.inference.chains.layout import Layout
    from bayesgui.inference.search.stages import target_of
    from bayesgui.inference.solve import solve_in_stages

    project, start = bayesgui.load(written("radon", 95, 1000, folder)), time.process_time()
    next(solve_in_stages(project))
    print(f"first picture, 100 parameters: {time.process_time() - start:.3f} s of CPU")
    for groups, rows in ((97, 1000), (97, 10_000), (997, 1000), (997, 10_000)):
        project = bayesgui.load(written("binomial", groups, rows, folder))
        with np.errstate(all="ignore"):
            density, z = Density(Layout(target_of(project, project))), np.zeros((64, groups + 3))
            tracemalloc.start()
            density(z)
            memory = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            start = time.process_time()
            for _ in range(20):
                density(z)
        each = (time.process_time() - start) / 20 / len(z)
        print(
            f"gradient, {groups + 3} parameters and {rows} rows: {each * 1e6:.0f} µs, "
            f"and {memory / 1e6:.1f} MB for {len(z)} at once"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nutpie", metavar="PYTHON")
    parser.add_argument("--peer", choices=PROJECTS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        print(f"{options.peer}, nutpie: {nutpies(options.peer)}")
        return
    with tempfile.TemporaryDirectory() as folder:
        for kind in PROJECTS:
            print(f"{kind}, bayesgui: {ours(kind, Path(folder))}", flush=True)
            if options.nutpie:
                subprocess.run([options.nutpie, __file__, "--peer", kind], check=True)
        scaling(Path(folder))


if __name__ == "__main__":
    main()
