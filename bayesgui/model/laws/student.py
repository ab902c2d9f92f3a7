"""Measurements with heavier tails than a Gaussian's."""

import math

from bayesgui.model.formula.expression import ONE, Array, Node, call, log, number, special
from bayesgui.model.laws.law import Arrays, Information, Law, Nodes


class Student(Law):
    name, title, rank = "student", "Student t", 2
    arguments = ("dof", "width")
    offer = "dof=4"

    def log_density(self, y: Node, given: Nodes) -> Node:
        dof, scaled = given["dof"], (y - given["mean"]) / given["width"]
        top = (
            call("log_rising", dof / 2, number(0.5)) - log(dof * math.pi) / 2 - log(given["width"])
        )
        return top - (dof + 1) / 2 * call("log1p", scaled**2 / dof)

    def information(self, given: Nodes) -> Information:
        """Lange, Little and Taylor, JASA 84, 881 (1989)."""
        dof, width = given["dof"], given["width"]
        trigammas = call("polygamma", ONE, dof / 2) - call("polygamma", ONE, (dof + 1) / 2)
        about_dof = trigammas / 4 - (dof + 5) / (dof * (dof + 1) * (dof + 3) * 2)
        shared = number(-2) / ((dof + 1) * (dof + 3) * width)
        return {
            ("mean", "mean"): (dof + 1) / (dof + 3) * width**-2,
            ("width", "width"): dof / (dof + 3) * width**-2 * 2,
            ("width", "dof"): shared,
            ("dof", "width"): shared,
            # The difference is lost in rounding for a large dof, where it falls as this power.
            ("dof", "dof"): call("min", call("abs", about_dof), dof**-4 * 3.5),
        }

    def reweighted(self, y: Node, given: Nodes) -> Information:
        spread = given["dof"] * given["width"] ** 2 + (y - given["mean"]) ** 2
        return self.information(given) | {("mean", "mean"): (given["dof"] + 1) / spread}

    def cdf(self, y: Array, given: Arrays) -> Array:
        return special("stdtr")(given["dof"], (y - given["mean"]) / given["width"])

    def sf(self, y: Array, given: Arrays) -> Array:
        return special("stdtr")(given["dof"], (given["mean"] - y) / given["width"])

    def quantile(self, probability: Array, given: Arrays) -> Array:
        return given["mean"] + given["width"] * special("stdtrit")(given["dof"], probability)
