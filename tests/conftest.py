import os
import threading

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch, qapp):
    """No test sees the user's settings and recovered work, or starts an application that blocks."""
    monkeypatch.setenv("BAYESGUI_STATE", str(tmp_path / "state"))


@pytest.fixture
def open_window(qtbot):
    """Opens the real window. A worker thread that outlives it fails the test."""
    from driver import Driver

    drivers = []

    def opened(project=None):
        drivers.append(Driver(qtbot, project))
        return drivers[-1]

    yield opened
    for driver in drivers:
        driver.window.close()
        driver.window.deleteLater()
    assert not [thread for thread in threading.enumerate() if "bayesgui" in thread.name]


@pytest.fixture
def user(open_window):
    return open_window()


@pytest.fixture
def impatient(monkeypatch):
    """For tests that meet absurd posteriors, and ask only for a consistent answer."""
    monkeypatch.setattr("bayesgui.inference.sampling.sampler.MOST_OPERATIONS", 1e7)
    monkeypatch.setattr("bayesgui.inference.sampling.sampler.ADAPTING_OPERATIONS", 5e6)
    monkeypatch.setattr("bayesgui.inference.quadrature.integral.PANEL_WORK", 3e8)
