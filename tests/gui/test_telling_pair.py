"""The joint plot opens on what tells the modes apart."""

import numpy as np
from helpers import project

X = np.arange(12.0)
ALIASES = project(
    "c + K*sin(2*pi*f*x)",
    {"c": {}, "K": {"min": 0}, "f": {"min": 0.02, "max": 1.2}},
    "gaussian",
    width="0.2",
    x=X,
    y=np.sin(0.2 * np.pi * X),
)


def test_the_modes_choose_the_pair_until_the_user_does(open_window):
    user = open_window(ALIASES)

    def pair():
        joint, axes = user.plot("joint"), ("Horizontal axis", "Vertical axis")
        assert [user.control(axis).currentText() for axis in axes] == [joint.x.key, joint.y.key]
        return joint.x.key, joint.y.key

    assert pair() == ("f", "c")
    user.choose("Vertical axis", "K")
    assert pair() == ("f", "K")
    user.choose("Horizontal axis", "c")
    assert pair() == ("c", "K")
