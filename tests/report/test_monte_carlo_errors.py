"""Where Monte Carlo errors are stated, and how more draws are asked for."""

import json
import re

import numpy as np
import pytest
from helpers import POSITIVE, project
from posteriors import linear

import bayesgui
from bayesgui import cli
from bayesgui.model.errors import InputError
from bayesgui.report.text import result_text

COUNTS = project(list("abcd"), dict.fromkeys("abcd", POSITIVE), level=0.95, y=[0, 1, 5, 30])


def test_the_json_and_the_text_give_each_number_its_own_error():
    result = bayesgui.solve(COUNTS)
    answer = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    numbers, errors = answer["parameters"]["a"], answer["monte_carlo"]["errors"]["a"]
    assert {k: np.shape(v) for k, v in errors.items()} == {
        k: np.shape(v) for k, v in numbers.items()
    }
    assert errors["mean"] == answer["monte_carlo"]["error"]["a"]
    assert errors["upper"] > 3 * errors["lower"] > 0
    assert numbers["upper"] == pytest.approx(-np.log(0.05), abs=5 * errors["upper"])
    said = re.search(r"a < .*95% upper limit; Monte Carlo error (.*)\)", result_text(result))
    assert float(said[1]) == pytest.approx(errors["upper"], rel=0.25)


def test_asking_for_draws_needs_format_2_and_has_a_limit(tmp_path):
    path = tmp_path / "counts.toml"
    bayesgui.save(COUNTS.with_report(draws=50_000), path)
    assert path.read_text().startswith("format = 2")
    assert bayesgui.load(path).report.draws == 50_000
    for draws in (-1, 10**12):
        with pytest.raises(InputError, match=r"report\.draws.*2000000"):
            bayesgui.solve(COUNTS.with_report(draws=draws))


def test_the_command_line_asks_for_draws(tmp_path, capsys):
    path = str(tmp_path / "line.toml")
    bayesgui.save(linear(4)[0], path)
    assert cli.main(["run", path, "--json", "--effective-draws", "90000"]) == 0
    assert json.loads(capsys.readouterr().out)["monte_carlo"]["effective_draws"] >= 90_000
    for wrong in (["99999999"], ["5000", "--peak"]):
        assert cli.main(["run", path, "--effective-draws", *wrong]) == 2
        assert "--effective-draws" in capsys.readouterr().err
