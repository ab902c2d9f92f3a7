"""Draws every picture in the manual, and the simulated spectrum that its examples use."""

import tempfile
from os import environ
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from bayesgui import figure, read_data
from bayesgui.assist.templates import example, for_data, template, with_range
from bayesgui.files.lessons import find_project
from bayesgui.model.lesson import at_step
from bayesgui.model.sections import Algorithm

DOCS = Path(__file__).parent


def write_spectrum(path: Path) -> None:
    energy = 400 + 0.4 * np.arange(1024)
    mean = 900 * np.exp(-energy / 600)
    for area, centre in ((6000, 511), (2500, 583.2), (900, 661.7), (1400, 727.3)):
        mean += area * (ndtr((energy + 0.2 - centre) / 0.6) - ndtr((energy - 0.2 - centre) / 0.6))
    rows = zip(energy, np.random.default_rng(1).poisson(mean), strict=True)
    path.write_text("energy_keV,counts\n" + "".join(f"{x:.1f},{y}\n" for x, y in rows))


def main() -> None:
    write_spectrum(path := DOCS / "examples" / "spectrum.csv")
    spectrum = with_range(for_data(read_data(path), path.name), (652, 672))
    faint = example().with_parameter("n0", value=1.0)
    for name, project in (
        ("window", example()),
        ("spectrum", spectrum),
        ("limits", template("counting")),
    ):
        figure(project, "window", "slide", dpi=120).save(DOCS / "pictures" / f"{name}.png")
    for name, project, view in (
        ("newton", example().with_view(algorithm=Algorithm(steps=4)), "joint"),
        ("priors", faint, "priors"),
        ("corner", spectrum, "corner"),
        ("forest", at_step(find_project("shrinkage"), 4), ""),
        ("ckm", at_step(find_project("ckm"), 1), ""),
    ):
        size = "18x14cm" if name in ("corner", "forest") else "18x10cm"
        figure(project, view, size, dpi=130).save(DOCS / "pictures" / f"{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as environ["BAYESGUI_STATE"]:
        main()
