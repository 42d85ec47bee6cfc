"""Reads a Matplotlib figure as plain values, inside the sandbox. `api.figures` is the other half.

Everything is in data coordinates, so that two ways of drawing the same thing read alike.
"""

import io
import sys
from collections.abc import Iterator
from itertools import pairwise
from types import FunctionType
from typing import Any

PICTURE_PIXELS = 400  # The longer side.
MAX_TABLE_CELLS = 10_000
_FEW_SHADES = 12
_FAINTEST = 0.01


def close_all() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def read(value: Any) -> dict[str, Any] | None:
    """What a figure shows, or None if `value` leads to no figure. Open figures are closed."""
    try:
        figure, panels = _locate(value)
        if figure is None:
            return None
        picture = _render(figure)  # First, since drawing settles limits, colours and tick labels.
        content = _Content(figure)
        for axes in panels:
            content.add_axes(axes)
        return {"picture": picture, **vars(content)}
    finally:
        close_all()


def _locate(value: Any) -> tuple[Any, list[Any]]:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot and (value is pyplot or isinstance(value, FunctionType)) and pyplot.get_fignums():
        value = pyplot.gcf()
    if not isinstance(value, Artist):  # The displays of scikit-learn and seaborn hold a figure.
        value = getattr(value, "figure_", None) or getattr(value, "figure", None)
    if not isinstance(value, Artist) or (figure := value.get_figure(root=True)) is None:
        return None, []
    return figure, [value] if isinstance(value, Axes) else figure.axes


def _render(figure: Any) -> bytes:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas: Any = FigureCanvasAgg(figure)
    figure.set_dpi(PICTURE_PIXELS / max(figure.get_size_inches()))
    picture = io.BytesIO()
    canvas.print_png(picture)  # savefig may draw twice.
    return picture.getvalue()


class _Content:
    def __init__(self, figure: Any) -> None:
        self.markers: list[Any] = []  # Arrays with rows of x, y, red, green, blue.
        self.curves: list[Any] = []  # Arrays with a row of x0, y0, x1, y1 for each segment.
        self.series: list[Any] = []  # Arrays with rows of x, y.
        self.tables: list[Any] = []
        self.xlabels: list[str] = [figure.get_supxlabel()]
        self.ylabels: list[str] = [figure.get_supylabel()]
        self.texts: list[str] = _texts(figure.texts, figure.legends)

    def add_axes(self, axes: Any) -> None:
        import numpy as np
        from matplotlib.collections import Collection, PathCollection
        from matplotlib.contour import ContourSet
        from matplotlib.image import AxesImage
        from matplotlib.lines import Line2D

        if not axes.get_visible():
            return
        titles = [axes.get_title(side) for side in ("left", "center", "right")]
        self.texts += [*titles, axes.get_xlabel(), axes.get_ylabel(), *_texts(axes.texts, [axes.legend_])]
        if hasattr(axes, "_colorbar"):
            return
        self.xlabels.append(axes.get_xlabel())
        self.ylabels.append(axes.get_ylabel())
        earlier, pieces = len(self.markers), []
        drawn = {*axes.lines, *axes.collections, *axes.images, *axes.patches}
        for artist in sorted((a for a in axes.get_children() if a in drawn), key=lambda a: a.zorder):
            alpha = 1 if artist.get_alpha() is None else np.max(artist.get_alpha())
            if not artist.get_visible() or alpha < _FAINTEST:
                continue
            if isinstance(artist, Line2D):
                pieces += self.add_line(artist)
            elif isinstance(artist, PathCollection):
                self.add_scatter(artist)
            elif isinstance(artist, ContourSet):
                self.curves += _contours(artist)
            elif isinstance(artist, AxesImage) or hasattr(artist, "get_coordinates"):
                self.add_cells(*_cells(artist))
            else:
                paths = artist.get_paths() if isinstance(artist, Collection) else [artist.get_path()]
                outlines = [_segments(artist, path) for path in paths]
                self.curves += [np.vstack(outlines)] if outlines else []
            if alpha == 1:
                self.markers[earlier:] = [m[~_hides(artist, m[:, :2])] for m in self.markers[earlier:]]
        if len(pieces) > 1:  # One curve may be drawn in several calls.
            self.curves.append(np.vstack(pieces))
        self.markers[earlier:] = [m[_within(axes.viewLim, m[:, :2])] for m in self.markers[earlier:]]

    def add_line(self, line: Any) -> list[Any]:
        """Gives the line's curve, if it is more than markers."""
        from matplotlib.colors import to_rgba_array

        points = _to_data(line, line.get_xydata())
        if len(points) <= MAX_TABLE_CELLS:
            self.series.append(points)
        if line.get_marker() not in ("None", "none", "", " ", None):
            colours = line.get_markerfacecolor(), line.get_markeredgecolor()
            self.add_markers(points, [to_rgba_array(colour) for colour in colours], None)
        if line.get_linestyle() == "None" or line.get_linewidth() == 0:
            return []
        self.curves.append(_segments(line, line.get_path()))
        return self.curves[-1:]

    def add_scatter(self, dots: Any) -> None:
        import numpy as np

        offsets = np.ma.filled(dots.get_offsets().astype(float), np.nan)
        points = (dots.get_offset_transform() - dots.axes.transData).transform(offsets)
        if len(points) <= MAX_TABLE_CELLS:
            self.series.append(points)
        self.add_markers(points, [dots.get_facecolor(), dots.get_edgecolor()], dots.get_array())

    def add_markers(self, points: Any, paints: list[Any], values: Any) -> None:
        import numpy as np

        # Matplotlib goes round a short list of colours, as resize does.
        paints = [np.resize(paint, (len(points), 4)) for paint in paints if len(paint)]
        if not paints or not len(points):
            return
        if len(paints) == 2 and np.array_equal(*paints):
            paints.pop()
        self.markers += [np.hstack([points, paint[:, :3]])[paint[:, 3] >= _FAINTEST] for paint in paints]
        self.curves.append(np.hstack([points, points]))  # A dotted curve.
        xs, column = np.unique(points[:, 0], return_inverse=True)
        ys, row = np.unique(points[:, 1], return_inverse=True)
        # Markers on a lattice, or on a good part of one, shade it as a mesh would.
        if min(len(xs), len(ys)) > 1 and len(xs) * len(ys) <= len(points) * (10 if len(points) > 99 else 1):
            cells = np.full((len(ys), len(xs)), np.nan)
            cells[row, column] = _shade(paints[0]) if values is None else np.resize(values, len(points))
            self.add_cells(np.dstack(np.meshgrid(xs, ys)), cells)

    def add_cells(self, centres: Any, cells: Any) -> None:
        import numpy as np

        if cells.size <= MAX_TABLE_CELLS:
            self.tables.append(cells)
        # A border of blank cells gives an outline to a region that fills its own lattice.
        centres = np.pad(centres, [(1, 1), (1, 1), (0, 0)], mode="edge")
        cells = np.pad(cells, 1, constant_values=np.nan)
        shades = np.unique(cells[np.isfinite(cells)])
        # Smooth shading is read as a score, which changes sign, or a probability, which passes a half.
        for level in shades if len(shades) <= _FEW_SHADES else (0, 0.5):
            above = cells >= level
            across = (centres[:, 1:] + centres[:, :-1])[above[:, 1:] != above[:, :-1]]
            down = (centres[1:] + centres[:-1])[above[1:] != above[:-1]]
            self.curves.append(np.tile(np.vstack([across, down]) / 2, 2))


def _texts(texts: Any, legends: list[Any]) -> list[str]:
    entries = [text for legend in legends if legend for text in (legend.get_title(), *legend.get_texts())]
    return [text.get_text() for text in (*texts, *entries)]


def _to_data(artist: Any, points: Any) -> Any:
    return (artist.get_transform() - artist.axes.transData).transform(points)


def _within(box: Any, points: Any) -> Any:
    slack = 1e-9 * abs(box.size)
    return ((points >= box.min - slack) & (points <= box.max + slack)).all(axis=1)


def _shade(colours: Any) -> Any:
    """One number for each colour."""
    return colours[..., :3].astype(float) @ (1, 2**8, 2**16)


def _segments(artist: Any, path: Any) -> Any:
    import numpy as np

    if path.codes is not None and np.isin(path.codes, (path.CURVE3, path.CURVE4)).any():
        # Curves are flattened to within a pixel, so that must happen in pixels.
        path = path.cleaned(artist.get_transform())
        points = artist.axes.transData.inverted().transform(path.vertices)
    else:
        points = np.array(_to_data(artist, path.vertices))
    codes = np.full(len(points), path.LINETO) if path.codes is None else path.codes
    starts = np.maximum.accumulate(np.where(codes == path.MOVETO, np.arange(len(codes)), 0))
    points[codes == path.CLOSEPOLY] = points[starts[codes == path.CLOSEPOLY]]
    return np.hstack([points[:-1], points[1:]])[~np.isin(codes[1:], (path.MOVETO, path.STOP))]


def _contours(contours: Any) -> Iterator[Any]:
    """A curve for each level."""
    import numpy as np

    def shared(band: Any, other: Any) -> Any:
        ends, others = (np.ascontiguousarray(part.round(9)).view(complex) for part in (band, other))
        return np.isin(ends, others).all(axis=1)

    outlines = [_segments(contours, path) for path in contours.get_paths() if len(path)]
    if not contours.filled or len(outlines) < 2:
        yield from outlines
        return
    # A filled band's outline follows two levels, and shares each with a neighbour.
    yield outlines[0][~shared(outlines[0], outlines[1])]
    for lower, upper in pairwise(outlines):
        yield lower[shared(lower, upper)]
    yield outlines[-1][~shared(outlines[-1], outlines[-2])]


def _cells(artist: Any) -> tuple[Any, Any]:
    """The centres and values of an image's or a mesh's cells."""
    import numpy as np

    cells = np.ma.filled(artist.get_array().astype(float), np.nan)
    cells = _shade(cells) if cells.ndim == 3 else cells
    if hasattr(artist, "get_coordinates"):
        places = np.asarray(artist.get_coordinates())
    else:
        left, right, bottom, top = artist.get_extent()
        first, last = (top, bottom) if artist.origin == "upper" else (bottom, top)
        xs, ys = np.linspace(left, right, cells.shape[1] + 1), np.linspace(first, last, len(cells) + 1)
        places = np.dstack(np.meshgrid(xs, ys))
    if places[..., 0].size != cells.size:  # They are corners.
        places = (places[1:, 1:] + places[:-1, :-1]) / 2
    return _to_data(artist, places.reshape(-1, 2)).reshape(places.shape), cells.reshape(places.shape[:2])


def _hides(artist: Any, points: Any) -> Any:
    """Which of the points an opaque shading paints over."""
    import numpy as np
    from matplotlib.contour import ContourSet
    from matplotlib.transforms import Bbox

    hidden = np.zeros(len(points), bool)
    if isinstance(artist, ContourSet) and artist.filled:
        for path, colour in zip(artist.get_paths(), np.asarray(artist.get_facecolor()), strict=False):
            if len(path) and colour[3] == 1:
                # contains_points takes a hole for more of the band, so count the rings around each point.
                rings = [type(path)(ring).contains_points(points) for ring in path.to_polygons()]
                hidden |= np.sum(rings, axis=0) % 2 == 1
    elif hasattr(artist, "get_coordinates") and (artist.get_facecolor()[:, 3] == 1).all():
        corners = artist.get_coordinates().reshape(-1, 2)
        hidden = _within(Bbox([corners.min(axis=0), corners.max(axis=0)]), points)
    return hidden
