import json
import subprocess
import sys

import pytest
from helpers import POSITIVE, project

from bayesgui import save, solve
from bayesgui.cli import main
from bayesgui.gui import startup
from bayesgui.model.errors import InputError


@pytest.fixture
def none_seen(tmp_path):
    save(project("s", {"s": POSITIVE}, y=[0]), tmp_path / "none.toml")
    return str(tmp_path / "none.toml")


def test_json_is_the_result(none_seen, capsys):
    assert main(["run", none_seen, "--json"]) == 0
    assert (
        json.loads(capsys.readouterr().out) == solve(project("s", {"s": POSITIVE}, y=[0])).to_dict()
    )


def test_robustness(none_seen, capsys):
    assert main(["run", none_seen, "--robustness"]) == 0
    assert "Not robust" in capsys.readouterr().out
    main(["run", none_seen, "--robustness", "--json"])
    trials = json.loads(capsys.readouterr().out)["robustness"]["s"]["priors"]
    assert [t["interval"] and round(t["interval"][1], 2) for t in trials] == [2.3, 1.35, 1.35, None]


def test_exit_statuses(tmp_path, capsys):
    (tmp_path / "new.toml").write_text("format = 99")
    assert main(["run", str(tmp_path / "new.toml")]) == 2
    assert "format 99" in capsys.readouterr().err
    save(project("s", {"s": {"min": 0, "prior": "density(1 / s)"}}, y=[0]), tmp_path / "pole.toml")
    assert main(["run", str(tmp_path / "pole.toml")]) == 3
    assert "s → 0" in capsys.readouterr().err
    assert main(["run", str(tmp_path / "pole.toml"), "--peak"]) == 0


def test_run_loads_neither_qt_nor_scipy(none_seen):
    code = (
        f"import sys, bayesgui.cli as c; c.main(['run', {none_seen!r}]); print(list(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "numpy" in loaded
    assert "PySide6" not in loaded
    assert "scipy" not in loaded


def test_missing_system_libraries_are_named(monkeypatch):
    monkeypatch.setitem(startup._X11, "libnot-here.so.0", "libnot-here0")
    with pytest.raises(InputError, match=r"apt-get install.*libnot-here0"):
        startup._check_linux("xcb")
