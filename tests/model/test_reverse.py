"""The reverse sweep, against differences."""

import numpy as np
import pytest

from bayesgui.model.formula.expression import FUNCTIONS, call, symbol, weighted_sum
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.program import Program
from bayesgui.model.formula.reverse import Graph

X, V, S, W = map(symbol, "xvsw")
ROWS = np.array([2, 0, 0, 1, 2, 2])
CONSTANTS = {
    "x": np.linspace(0, 1, 6),
    "w": np.arange(1.0, 7),
    "rows": ROWS,
    "bins": np.linspace(0.5, 2, 6).reshape(3, 2),
    "matrix": np.tril(np.arange(1.0, 37).reshape(6, 6)),
    "three": np.array([1.0, 2, 4]),
}
TAKEN = call("take", V, symbol("rows"))
ARGUMENTS = TAKEN * S + X * 0.1, S + X * 0.3


@np.errstate(all="ignore")
def assert_slopes(root):
    graph = Graph(CONSTANTS)
    inputs = [graph.input("v", 3), graph.input("s", 1)]
    program = Program([root, *graph.gradient(root, inputs)], ["v", "s"], graph.constants)
    points = np.random.default_rng(0).uniform(0.3, 0.8, (5, 4))
    _, by_v, by_s = program(points[:, :3], points[:, 3:])
    found = np.hstack([np.broadcast_to(by_v, (5, 3)), np.broadcast_to(by_s, (5, 1))])
    for k, step in enumerate(1e-6 * np.eye(4)):
        up, down = (program(p[:, :3], p[:, 3:])[0] for p in (points + step, points - step))
        assert found[:, k] == pytest.approx((up - down)[:, 0] / 2e-6, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "arity"),
    [(name, each.arity) for name, each in FUNCTIONS.items()]
    + [(name, 2) for name in (*"+-*/^", "chain", "log_add_exp", "log_rising")]
    + [("neg", 1), ("held", 1), ("is_zero", 1)],
)
def test_each_function(name, arity):
    assert_slopes(weighted_sum(call(name, *ARGUMENTS[:arity]) + S, W))


@pytest.mark.parametrize(
    "root",
    [
        weighted_sum(call("bins", ARGUMENTS[0] ** 2, symbol("bins")) ** 2, symbol("three")),
        weighted_sum(call("mix", ARGUMENTS[0], symbol("matrix")) ** 2, W),
        weighted_sum(call("mix", S, symbol("matrix")), W),
        weighted_sum(call("stack", S, V * S, V**2) ** 2, symbol("three")),
        weighted_sum(call("take", call("vector", S, S**2, S * 3), symbol("rows")) * TAKEN, W),
        weighted_sum(call("take", S, symbol("rows")) * X, W) * weighted_sum(S, W),
    ],
)
def test_operations_across_the_rows(root):
    assert_slopes(root)


@pytest.mark.parametrize(
    "text", ["step(x - s) * sqrt(x - s)", "(s * x)^0.5", "x^s", "1 / (1 + exp(2000 * s * x))"]
)
def test_an_exact_zero_wins_over_what_is_undefined(text):
    assert_slopes(weighted_sum(parse(text), W))
