"""A made-up GODMODE file. As in the thesis's, its later labels disagree with its first header."""

TEXT = """\
5 2 2
Score Deaths Ammo Shots W1 W2 W3 Enemies Drop Const
Fair .1 -2 0 0 0 0 0 0 0 5.5
Ammo Shots W1 W2 W3 Enemies Drop Constant
Points 2 0 0 0 0 .5 0 1
Died 0 .4 0 0 -.3 0 0 -2.5e-1
W1 W2 W3 Enemies Drop Const
Ammo 0 0 0 0 .05 .5
shots_sec .5 -.5 0 .6 0 1
Initial 1 0 0 6 20
Constraints 1 1 1 2 5
Maximum 1 1 1 12 100
Minimum 0 0 0 1 10
"""


def fair(settings):
    """The same equations, worked by hand."""
    weapon, enemies = settings["W"], settings["Enemies"]
    ammo = 0.05 * settings["Drop"] + 0.5
    shots = {"W1": 0.5, "W2": -0.5, "W3": 0}[weapon] + 0.6 * enemies + 1
    deaths = 0.4 * shots - 0.3 * (weapon == "W3") - 0.25
    return 0.1 * (2 * ammo + 0.5 * enemies + 1) - 2 * deaths + 5.5


def saved(folder, text=TEXT):
    (folder / "model.txt").write_text(text)
    return folder / "model.txt"
