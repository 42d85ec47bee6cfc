"""Figure checks pass every way of drawing a thing, and fail a figure that does not show it."""

import base64
import io
import json
import struct

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.svm import SVC

from fairmark.api import figures
from fairmark.core.errors import GraderError
from fairmark.runtime.failure import Failure
from fairmark.sandbox.inside import figures as reader

# Neither centred nor square, so that a transposed or flipped drawing is a wrong one.
X = np.random.default_rng(0).uniform((-1, 10), (3, 16), (40, 2))
XS, YS = np.linspace(-1.5, 3.5, 50), np.linspace(9, 17, 60)
GRID = np.meshgrid(XS, YS)
CELLS = np.dstack(GRID).reshape(-1, 2)
EXTENT = (-1.5, 3.5, 9, 17)
TABLE = np.array([[0.1, 0.4, 0.2], [0.3, 0.05, 0.25]])


def slope(points):
    return points[:, 1] - 11.5 - 0.5 * points[:, 0]


def ring(points):
    return 1.2 - np.hypot(points[:, 0] - 1.4, points[:, 1] - 13.7)


Y = (slope(X) > 0).astype(int)


@pytest.fixture(autouse=True)
def pictures(monkeypatch):
    """Runs the reader in this process, and gives the pictures that were kept."""
    kept = []
    plt.switch_backend("agg")
    monkeypatch.setattr(figures, "Remote", object)
    monkeypatch.setattr(figures, "inside", lambda value, function: function(value))
    monkeypatch.setattr(figures, "keep_figure", kept.append)
    return kept


def drawn(draw, *args):
    axes = Figure().add_subplot()
    axes.set(xticks=[], yticks=[])  # Ticks take most of the time.
    draw(axes, *args)
    return figures.plot_of(axes.figure)


def expect_boundary(draw, score):
    plot = drawn(draw, score(CELLS).reshape(60, 50))
    plot.expect_boundary(lambda points: score(points) > 0, X)


ANY_BOUNDARY = {
    "contour at 0": lambda ax, Z: ax.contour(*GRID, Z, [0]),
    "contour with margins": lambda ax, Z: ax.contour(*GRID, Z, [-1, 0, 1]),
    "contour of predictions": lambda ax, Z: ax.contour(*GRID, Z > 0),
    "labelled contour": lambda ax, Z: ax.clabel(ax.contour(*GRID, Z, [0])),
    "contourf of scores": lambda ax, Z: ax.contourf(*GRID, Z),
    "contourf with many levels": lambda ax, Z: ax.contourf(*GRID, Z, 40),
    "contourf of predictions": lambda ax, Z: ax.contourf(*GRID, 1.0 * (Z > 0)),
    "contourf in two bands": lambda ax, Z: ax.contourf(*GRID, Z, [-99, 0, 99]),
    "contourf of one side": lambda ax, Z: ax.contourf(*GRID, Z, [0, 99]),
    "contourf up to 0": lambda ax, Z: ax.contourf(*GRID, Z, [-3, -1, -0.5, 0]),
    "contourf from 0": lambda ax, Z: ax.contourf(*GRID, Z, [0, 0.5, 1, 3]),
    "tricontour": lambda ax, Z: ax.tricontour(*CELLS.T, Z.ravel(), [0]),
    "pcolormesh of predictions": lambda ax, Z: ax.pcolormesh(*GRID, Z > 0),
    "pcolormesh of scores": lambda ax, Z: ax.pcolormesh(XS, YS, Z, shading="gouraud"),
    "pcolormesh of one side": lambda ax, Z: ax.pcolormesh(*GRID, np.ma.masked_less(np.sign(Z), 1)),
    "pcolor": lambda ax, Z: ax.pcolor(*GRID, np.sign(Z)),
    "imshow": lambda ax, Z: ax.imshow(Z > 0, extent=EXTENT, origin="lower"),
    "imshow from the top": lambda ax, Z: ax.imshow(Z[::-1], extent=EXTENT),
    "imshow of chances": lambda ax, Z: ax.imshow(1 / (1 + np.exp(-Z)), extent=EXTENT, origin="lower"),
    "imshow in colours": lambda ax, Z: ax.imshow(np.eye(3)[1 * (Z > 0)], extent=EXTENT, origin="lower"),
    "scatter of the grid": lambda ax, Z: ax.scatter(*CELLS.T, c=Z.ravel() > 0),
    "a plot of each side": lambda ax, Z: [ax.plot(*CELLS[side.ravel()].T, ".") for side in (Z > 0, Z <= 0)],
    "dots on the boundary": lambda ax, Z: ax.scatter(*CELLS[abs(Z.ravel()) < 0.06].T),
}
STRAIGHT = {
    "two ends": lambda ax, Z: ax.plot([-1, 3], [11, 13]),
    "far too long": lambda ax, Z: ax.plot([-1e6, 1e6], [11.5 - 5e5, 11.5 + 5e5]),
    "with margins": lambda ax, Z: ax.plot(XS, 0.5 * XS[:, None] + [10.5, 11.5, 12.5]),
    "in pieces": lambda ax, Z: ax.plot([-1, 1], [11, 12], [1, 3], [12, 13]),
    "axline": lambda ax, Z: (ax.scatter(*X.T), ax.axline((0, 11.5), slope=0.5)),
    "fill_between": lambda ax, Z: ax.fill_between(XS, 11.5 + 0.5 * XS, 17),
    "fill": lambda ax, Z: ax.fill([-2, -2, 4, 4], [10.5, 17, 17, 13.5]),
    "a collection": lambda ax, Z: ax.add_collection(LineCollection([[(-1, 11), (3, 13)]])),
    "on a log axis": lambda ax, Z: ax.semilogy(XS, 11.5 + 0.5 * XS),
}
WRONG = {
    "only points": (lambda ax, Z: ax.scatter(*X.T, c=Y), "has no line"),
    "an unseen line": (lambda ax, Z: ax.contour(*GRID, Z, [0], alpha=0), "has no line"),
    "a hidden line": (lambda ax, Z: ax.contour(*GRID, Z, [0]).set_visible(False), "has no line"),
    "another level": (lambda ax, Z: ax.contour(*GRID, Z, [0.5]), "do not follow"),
    "only margins": (lambda ax, Z: ax.contour(*GRID, Z, [-0.6, 0.6]), "do not follow"),
    "mirrored bands": (lambda ax, Z: ax.contourf(*GRID, Z[:, ::-1], 40), "do not follow"),
    "upside down": (lambda ax, Z: ax.imshow(Z > 0, extent=EXTENT), "do not follow"),
    "no extent": (lambda ax, Z: ax.imshow(Z > 0), "do not follow"),
    "one shade": (lambda ax, Z: ax.pcolormesh(*GRID, 0 * Z), "do not follow"),
    "joined points": (lambda ax, Z: ax.plot(*X.T), "do not follow"),
    "lines everywhere": (lambda ax, Z: ax.plot([-1, 3], [YS[::2], YS[::2]]), "do not follow"),
    "dots everywhere": (lambda ax, Z: ax.scatter(*CELLS.T), "do not follow"),
    "half a grid": (lambda ax, Z: ax.contour(XS[:28], YS, Z[:, :28], [0]), "only part"),
}


@pytest.mark.parametrize("score", [slope, ring])
@pytest.mark.parametrize("way", ANY_BOUNDARY)
def test_every_way_of_drawing_a_boundary_passes_for_that_boundary_alone(way, score):
    plot = drawn(ANY_BOUNDARY[way], score(CELLS).reshape(60, 50))
    plot.expect_boundary(lambda points: score(points) > 0, X)
    with pytest.raises(Failure, match="boundary"):
        plot.expect_boundary(lambda points: score(points * (-1, 1) + (1.5, 0)) > 0, X)


@pytest.mark.parametrize("way", STRAIGHT)
def test_a_straight_line_passes_for_a_linear_model_alone(way):
    expect_boundary(STRAIGHT[way], slope)
    with pytest.raises(Failure, match="do not follow"):
        expect_boundary(STRAIGHT[way], ring)


def test_a_circle_and_an_upright_line():
    expect_boundary(lambda ax, Z: (ax.scatter(*X.T), ax.add_patch(plt.Circle((1.4, 13.7), 1.2))), ring)
    expect_boundary(lambda ax, Z: (ax.scatter(*X.T), ax.axvline(0.3)), lambda points: points[:, 0] - 0.3)


@pytest.mark.parametrize("score", [slope, ring])
@pytest.mark.parametrize("way", WRONG)
def test_a_missing_or_wrong_boundary_fails(way, score):
    draw, message = WRONG[way]
    with pytest.raises(Failure, match=message):
        expect_boundary(draw, score)


@pytest.mark.parametrize("method", ["contourf", "contour", "pcolormesh"])
@pytest.mark.parametrize("response", ["predict", "decision_function"])
def test_scikit_learns_display(method, response):
    model = SVC(C=10, gamma=0.5).fit(X, ring(X) > 0)
    display = DecisionBoundaryDisplay.from_estimator(model, X, plot_method=method, response_method=response)
    figures.plot_of(display).expect_boundary(model.predict, X)


def test_a_model_with_no_boundary_is_the_authors_fault():
    with pytest.raises(GraderError, match="changes its answer"):
        expect_boundary(STRAIGHT["two ends"], lambda points: points[:, 1])


def classes(ax, **options):
    return ax.scatter(*X.T, c=Y, **options)


SCORES = slope(CELLS).reshape(60, 50)
COLOURED = {
    "one scatter": classes,
    "black edges": lambda ax: classes(ax, edgecolors="k"),
    "named colours": lambda ax: ax.scatter(*X.T, c=np.array(["red", "blue"])[Y]),
    "a scatter each": lambda ax: [ax.scatter(*X[label == Y].T) for label in (0, 1)],
    "a plot each": lambda ax: ax.plot(*X[Y == 0].T, "r+", *X[Y == 1].T, "bo"),
    "a call a point": lambda ax: [ax.plot(*x, "o", color=f"C{y}") for x, y in zip(X, Y, strict=True)],
    "hollow": lambda ax: ax.scatter(*X.T, facecolors="none", edgecolors=np.array(["r", "g"])[Y]),
    "crosses": lambda ax: classes(ax, marker="x"),
    "some ringed": lambda ax: (classes(ax), ax.scatter(*X[:9].T, facecolors="none", edgecolors="k")),
    "single precision": lambda ax: ax.scatter(*X.astype(np.float32).T, c=Y),
    "over a shading": lambda ax: (ax.contourf(*GRID, SCORES), classes(ax)),
    "under a faint one": lambda ax: (classes(ax), ax.contourf(*GRID, SCORES, alpha=0.3)),
    "raised above one": lambda ax: (classes(ax, zorder=5), ax.pcolormesh(*GRID, SCORES)),
    "before an image": lambda ax: (classes(ax), ax.imshow(SCORES, extent=EXTENT)),
    "with a colour bar": lambda ax: ax.figure.colorbar(classes(ax)),
    "at the very limits": lambda ax: (classes(ax), ax.margins(0)),
    "on a turned axis": lambda ax: (classes(ax), ax.invert_yaxis()),
}
NOT_COLOURED = {
    "one colour": (lambda ax: ax.scatter(*X.T), "colour of their own"),
    "shapes alone": (lambda ax: ax.plot(*X[Y == 0].T, "k+", *X[Y == 1].T, "ko"), "colour of their own"),
    "almost one colour": (lambda ax: classes(ax, vmax=50), "colour of their own"),
    "by another column": (lambda ax: ax.scatter(*X.T, c=X[:, 0] > 1), "colour of their own"),
    "a colour a point": (lambda ax: ax.scatter(*X.T, c=X[:, 1]), "colour of their own"),
    "nothing": (lambda ax: None, "40 of the 40 points"),
    "one class": (lambda ax: ax.scatter(*X[Y == 1].T), f"{sum(Y == 0)} of the 40"),
    "columns swapped": (lambda ax: ax.scatter(*X.T[::-1], c=Y), "40 of the 40"),
    "a line with no markers": (lambda ax: ax.plot(*X.T), "40 of the 40"),
    "out of view": (lambda ax: (classes(ax), ax.set_xlim(0, 9)), f"{sum(X[:, 0] < 0)} of the 40"),
    "under filled contours": (lambda ax: (classes(ax), ax.contourf(*GRID, SCORES)), "40 of the 40"),
    "under a mesh": (lambda ax: (classes(ax), ax.pcolormesh(*GRID, SCORES)), "40 of the 40"),
}


@pytest.mark.parametrize("way", COLOURED)
def test_every_way_of_colouring_classes_passes_for_those_classes_alone(way):
    plot = drawn(COLOURED[way])
    plot.expect_points(X, Y)
    with pytest.raises(Failure, match="colour of their own"):
        plot.expect_points(X, np.r_[1 - Y[:1], Y[1:]])


@pytest.mark.parametrize("way", NOT_COLOURED)
def test_points_that_are_missing_or_alike_fail(way):
    draw, message = NOT_COLOURED[way]
    with pytest.raises(Failure, match=message):
        drawn(draw).expect_points(X, Y)


def test_a_hole_in_a_shading_hides_nothing():
    plot = drawn(lambda ax: (classes(ax), ax.contourf(*GRID, ring(CELLS).reshape(60, 50), [-99, 0])))
    assert sorted(plot.markers[:, 0]) == sorted(X[ring(X) > 0, 0])


TABLES = {
    "imshow": (lambda ax: ax.figure.colorbar(ax.imshow(TABLE)), 1),
    "upside down": (lambda ax: ax.matshow(TABLE[::-1]), 1),
    "a transposed mesh": (lambda ax: ax.pcolormesh(TABLE.T), 0),
    "coloured dots": (lambda ax: ax.scatter(*np.meshgrid([1, 2, 3], [1, 10]), c=TABLE), 1),
    "a curve a row": (lambda ax: ax.plot(TABLE.T), 1),
    "percentages by column": (lambda ax: ax.semilogx([1, 10], 100 * TABLE, "o"), 0),
}


@pytest.mark.parametrize("way", TABLES)
def test_a_table_is_found_with_its_direction(way):
    draw, axis = TABLES[way]
    plot = drawn(draw)
    assert plot.expect_table(TABLE) == axis
    with pytest.raises(Failure, match="all 6 values"):
        plot.expect_table(TABLE + np.array([[0, 0, 0], [0, 0.01, 0]]))


def test_labels_and_a_small_picture(pictures):
    figure, axes = plt.subplots(figsize=(40, 20), dpi=300)
    axes.plot([1, 2], label="a curve")
    axes.set(xlabel="across", ylabel="up", title="A title")
    axes.legend(title="A key")
    figure.colorbar(axes.imshow(TABLE), label="depth")
    plot = figures.plot_of(figure)
    assert (plot.xlabel, plot.ylabel) == ("across", "up")
    assert set(plot.text.split("\n")) == {"across", "up", "A title", "a curve", "A key", "depth"}
    assert plt.imread(io.BytesIO(*pictures)).shape == (200, 400, 4)
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    "pick",
    [
        lambda figure, axes: axes,
        lambda figure, axes: (figure, axes),
        lambda figure, axes: np.array([[axes]]),
        lambda figure, axes: axes.collections[0],
        lambda figure, axes: plt,
        lambda figure, axes: classes,
        lambda figure, axes: plt.close(figure) or figure,
    ],
)
def test_whatever_leads_to_the_figure(pick):
    figure, axes = plt.subplots()
    classes(axes)
    assert len(figures.plot_of(pick(figure, axes)).markers) == len(X)


def test_one_panel_or_all():
    left, right = Figure().subplots(1, 2)
    left.scatter([1], [2])
    right.scatter([3], [4])
    assert figures.plot_of(right).markers[:, :2].tolist() == [[3, 4]]
    assert figures.plot_of(left.figure).markers[:, :2].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: (ax.plot([], []), ax.scatter([], []), ax.plot([1, np.nan, np.inf], "o-")),
        lambda ax: (ax.bar(["a", "b"], [1, 2]), ax.errorbar([0, 1], [1, 2], 0.5), ax.annotate("a", (0, 1))),
        lambda ax: (ax.hist(X[:, 0]), ax.boxplot(X), ax.violinplot(X), ax.stairs([1, 2])),
        lambda ax: (ax.hexbin(*X.T), ax.quiver(*X.T), ax.pie([1, 2]), ax.tripcolor(*X.T, Y)),
        lambda ax: (ax.scatter([1, np.nan], [1, 2], c=[np.nan, 1]), ax.contourf(np.zeros((2, 2)))),
        lambda ax: (ax.imshow([[np.nan]]), ax.pcolormesh(np.zeros((2, 2, 3))), ax.pcolorfast(TABLE)),
        lambda ax: ax.pcolorfast([0, 1, 3, 9], [0, 1, 5], TABLE),
        lambda ax: ax.plot(np.array(["2020-01-01", "2020-02-01"], "datetime64[D]"), [1, 2], "o"),
        lambda ax: ax.figure.add_subplot(projection="3d").plot_surface(*GRID, SCORES),
        lambda ax: ax.figure.add_subplot(projection="3d").scatter(*X.T, Y),
        lambda ax: ax.figure.add_subplot(projection="polar").plot([1, 2]),
    ],
)
def test_other_charts_are_read_and_show_no_table(draw):
    with pytest.raises(Failure, match="does not show all"):
        drawn(draw).expect_table(TABLE * 0.77)


@pytest.mark.parametrize("value", [None, 3, "plot.png", [], (None,), np.zeros((2, 2)), SVC(), plt])
def test_what_is_no_figure_fails(value):
    with pytest.raises(Failure, match="expected a Matplotlib figure") as caught:
        figures.plot_of(value)
    assert caught.value.subject is value


@pytest.mark.parametrize(
    "change",
    [
        {"picture": b"<script>"},
        {"picture": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 60_000, 60_000) + bytes(9)},
        {"markers": None},
        {"markers": [np.zeros((3, 2))]},
        {"curves": [np.zeros((1, 4), complex)]},
        {"curves": [np.zeros((1, 4))] * (figures.MAX_PARTS + 1)},
        {"tables": [np.zeros(3)]},
        {"texts": [1]},
    ],
)
def test_a_garbled_reply_is_refused(change, monkeypatch, pictures):
    monkeypatch.setattr(figures, "inside", lambda value, function: reader.read(value) | change)
    with pytest.raises(Failure, match="could not be read"):
        figures.plot_of(Figure())
    assert not pictures


GRADER = '''
from fairmark import check, plot_of


@check("draw", points=1)
def test_current(student):
    """A function that only draws is read from pyplot."""
    student.draw([1, 2], [3, 4])
    plot = plot_of(student.draw)
    assert plot.markers[:, :2].tolist() == [[1, 3], [2, 4]], "Other points are drawn."


@check("draw", points=1)
def test_returned(student):
    """The figure is returned."""
    plot_of(student.draw([1, 2], [3, 4])).expect_points([[1, 3], [2, 4]])
'''
DRAW = """
import matplotlib.pyplot as plt


def draw(xs, ys):
    # BEGIN SOLUTION
    return plt.scatter(xs, ys).figure
    # END SOLUTION
"""


@pytest.mark.slow
def test_through_the_sandbox(fairmark, tmp_path):
    files = {
        "graders/dots/assignment.toml": 'title = "Dots"\npoints = 2\nfiles = ["dots.py"]\n'
        'libraries = ["matplotlib.pyplot"]',
        "graders/dots/test_dots.py": GRADER,
        "solutions/dots/dots.py": DRAW,
        # It returns nothing, and leaves a demo's figure open.
        "work/dots.py": DRAW.replace("return ", "") + "draw([9], [9])\nplt.show()\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    process = fairmark("check", "dots", "work", "--json", "result.json", cwd=tmp_path)
    assert process.returncode == 1, process.stderr
    current, returned = json.loads((tmp_path / "result.json").read_bytes())["checks"]
    assert current["verdict"] == "passed"
    assert plt.imread(io.BytesIO(base64.b64decode(*current["figures"]))).shape == (300, 400, 4)
    assert returned["message"] == "draw([1, 2], [3, 4]) returned None; expected a Matplotlib figure."
