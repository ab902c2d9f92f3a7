"""Measurements among which there may be wild outliers."""

import math

import numpy as np

from bayesgui.model.formula.expression import Array, Node, log
from bayesgui.model.laws.law import Arrays, Information, Law, Nodes


class Cauchy(Law):
    name, title, rank = "cauchy", "Cauchy", 3
    width_power = 1.0

    def log_density(self, y: Node, given: Nodes) -> Node:
        return -log((((y - given["mean"]) / given["width"]) ** 2 + 1) * (given["width"] * math.pi))

    def information(self, given: Nodes) -> Information:
        return dict.fromkeys([("mean", "mean"), ("width", "width")], given["width"] ** -2 * 0.5)

    def reweighted(self, y: Node, given: Nodes) -> Information:
        spread = given["width"] ** 2 + (y - given["mean"]) ** 2
        return self.information(given) | {("mean", "mean"): spread**-1 * 2}

    def cdf(self, y: Array, given: Arrays) -> Array:
        return np.arctan2(given["width"], given["mean"] - y) / np.pi

    def sf(self, y: Array, given: Arrays) -> Array:
        return np.arctan2(given["width"], y - given["mean"]) / np.pi

    def quantile(self, probability: Array, given: Arrays) -> Array:
        return given["mean"] + given["width"] * np.tan(np.pi * (probability - 0.5))

    def residuals(self, y: Array, given: Arrays) -> Array:
        """Signed roots of the deviance."""
        scaled = (y - given["mean"]) / given["width"]
        return np.asarray(np.copysign(np.sqrt(2 * np.log1p(scaled**2)), scaled))

    def misfit_moments(self, given: Arrays) -> tuple[float, float]:
        return 4 * math.log(2) * given["mean"].size, 4 * math.pi**2 / 3 * given["mean"].size
