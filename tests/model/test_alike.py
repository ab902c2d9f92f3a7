"""Which parts of a formula have the same shape."""

import pytest

from bayesgui.model.formula.alike import alike_terms
from bayesgui.model.formula.expression import names_in
from bayesgui.model.formula.parser import parse


def line(position: str, width: str = "w") -> str:
    return f"exp(-(x-{position})^2/(2*{width}^2))"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (f"b + A1*{line('m1', '1.2')} + A2*{line('m2', '1.4')}", ["A1 m1, A2 m2"]),
        (f"A1*{line('m1')} - {line('m2')}*A2 + 2*A3*{line('m3')}", ["A1 m1, A2 m2, A3 m3"]),
        (f"A1/u*{line('m1', 'u')} + {line('m2', 'v')}/v*A2", ["A1 u m1, A2 v m2"]),
        (f"A1*{line('m1', 'fixed')} + A2*{line('m2')}", ["A1 m1, A2 m2"]),
        (f"N*({line('m1')} + r*{line('m2')})", ["m1, m2"]),
        (f"N*(f*{line('m1')} + (1-f)*{line('m2')})", ["m1, m2"]),
        ("b + d*(step(x-t1) - step(x-t2))", ["t1, t2"]),
        (f"c*(1 - d1*{line('m1')})*(1 - d2*{line('m2')})", ["d1 m1, d2 m2"]),
        ("D*ka/(ka-ke)*(exp(-ke*x) - exp(-ka*x))", ["D, ka", "ka, ke"]),
        ("a*sin(u*x) + b*cos(u*x) + c*sin(v*x) + d*cos(v*x)", ["a u b, c v d"]),
        ("max(a + b*x, c + d*x)", ["a b, c d"]),
        ("A*exp(-t/u) + B*exp(-t/v)", ["A u, B v"]),
        (f"a + b*x + A*{line('m')} + B*exp(-x/tau)", []),
    ],
)
def test_alike_parts_are_found_with_their_own_parameters(formula: str, expected: list[str]) -> None:
    mean = parse(formula)
    free = [name for name in names_in(mean) if name not in ("x", "t", "fixed")]
    found = [", ".join(map(" ".join, parts)) for parts in alike_terms(mean, free)]
    assert sorted(found) == expected


def test_a_line_in_two_data_sets_moves_as_one() -> None:
    mean = parse(f"A1*{line('m1')} + A2*{line('m2')} + B1*{line('m1')} + B2*{line('m2')}")
    free = ["A1", "A2", "B1", "B2", "m1", "m2", "w"]
    assert [("A1", "m1", "B1"), ("A2", "m2", "B2")] in alike_terms(mean, free)
