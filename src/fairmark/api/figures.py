"""Checks on what a Matplotlib figure shows, however it was drawn."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fairmark.api.programs import inside
from fairmark.api.scoring import keep_figure
from fairmark.api.variables import last_figure
from fairmark.core.errors import GraderError
from fairmark.runtime.failure import Failure
from fairmark.runtime.proxies import Program, Remote
from fairmark.sandbox.inside import figures

if TYPE_CHECKING:
    import numpy as np

MAX_PARTS = 5_000  # Of each kind.
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_COLUMNS = {"markers": 5, "curves": 4, "series": 2, "tables": None}

# Boundaries are compared on a square of cells laid over the data, and may be this many cells apart.
_CELLS, _SLACK = 64, 2
_AGREEMENT = 0.9
_LONGEST_CURVE = 50 * _CELLS**2
_SAME_COLOUR = 0.1  # In each of red, green and blue, from 0 to 1.


@dataclass(frozen=True, eq=False, repr=False)
class Plot:
    """A figure's content, in data coordinates. The panels of one figure are taken together."""

    markers: np.ndarray  # Rows of x, y, red, green, blue. An edge in a second colour has a row of its own.
    curves: list[np.ndarray]  # For each line, contour level or edge of a shading: rows of x0, y0, x1, y1.
    series: list[np.ndarray]  # For each line or scatter: rows of x, y.
    tables: list[np.ndarray]  # The values of each image or mesh.
    xlabel: str
    ylabel: str
    text: str  # Titles, axis labels, legends and annotations, a line each.

    def expect_points(self, points: Any, labels: Any = None) -> None:
        """Each point has a marker, and each label a colour that no other label's points have."""
        import numpy as np

        points = np.asarray(points, float)
        reach = 1e-4 * (np.ptp(points, axis=0) + 1e-3)
        markers = self.markers[self.markers[:, 0].argsort()]
        starts, ends = markers[:, 0].searchsorted([points[:, 0] - reach[0], points[:, 0] + reach[0]])
        colours = []
        for (_, y), start, end in zip(points, starts, ends, strict=True):
            column = markers[start:end]
            colours.append({*map(tuple, column[abs(column[:, 1] - y) <= reach[1], 2:][-16:].tolist())})
        if absent := [point for point, found in zip(points, colours, strict=True) if not found]:
            raise Failure(
                f"The figure has no visible marker for {len(absent)} of the {len(points)} points, "
                f"such as ({absent[0][0]:.3g}, {absent[0][1]:.3g}).",
                evidence="no points" if len(absent) == len(points) else "some points",
            )
        labels = [] if labels is None else np.asarray(labels).tolist()
        for label in dict.fromkeys(labels):
            own = set.intersection(*(c for c, other in zip(colours, labels, strict=True) if other == label))
            rest = set().union(*(c for c, other in zip(colours, labels, strict=True) if other != label))
            others = np.reshape(list(rest), (-1, 3))
            if not any((abs(others - colour).max(axis=1) > _SAME_COLOUR).all() for colour in own):
                raise Failure(
                    f"The points of class {label!r} do not have one colour of their own.",
                    evidence="one colour" if set.intersection(*colours) else "mixed colours",
                )

    def expect_boundary(self, predict: Callable[[np.ndarray], Any], points: Any) -> None:
        """Over the range of `points`, a line or a change of shading runs where `predict` changes its answer.

        One curve must both cover the boundary and keep to it, so a scribble or a sheaf of lines is no proof.
        """
        import numpy as np

        low, size = np.min(points, axis=0), np.ptp(points, axis=0) / _CELLS
        centres = low + (np.indices((_CELLS, _CELLS)).reshape(2, -1).T + 0.5) * size
        classes = np.asarray(predict(centres)).reshape(_CELLS, _CELLS)
        truth = np.zeros((_CELLS, _CELLS), bool)
        truth[1:] |= classes[1:] != classes[:-1]
        truth[:, 1:] |= classes[:, 1:] != classes[:, :-1]
        inner = np.pad(np.ones((_CELLS - 2 * _SLACK,) * 2, bool), _SLACK)  # A shading's frame is no curve.
        if not (truth & inner).any():
            raise GraderError("expect_boundary needs a model that changes its answer among the points.")
        near_truth, some_of_it = _widen(truth), False
        for curve in self.curves:
            drawn = _trace((curve - np.tile(low, 2)) / np.tile(size, 2))
            if (drawn & inner).any() and near_truth[drawn & inner].mean() >= _AGREEMENT:
                covered = _widen(drawn)[truth & inner].mean()
                if covered >= _AGREEMENT:
                    return
                some_of_it |= covered > 0.25
        if some_of_it:
            raise Failure("The figure shows only part of the model's boundary over the range of the points.")
        # Markers are curves too, of segments that have no length.
        if self.tables or any((curve[:, :2] != curve[:, 2:]).any() for curve in self.curves):
            raise Failure("The figure's lines or shades do not follow the model's boundary.")
        raise Failure("The figure has no line, and no change of shading, along the model's boundary.")

    def expect_table(self, values: Any) -> int:
        """The figure shows all `values`, or their percentages, as a heat map or a curve a row or column.

        Gives the axis of `values` (0 or 1) that runs from left to right.
        """
        import numpy as np

        def alike(drawn: np.ndarray, wanted: np.ndarray) -> bool:
            return drawn.shape == wanted.shape and any(
                np.allclose(flipped, wanted * unit, rtol=1e-4)
                for flipped in (drawn, drawn[::-1], drawn[..., ::-1], np.flip(drawn))
                for unit in (1, 100)
            )

        for axis, rows in ((1, np.asarray(values)), (0, np.transpose(values))):
            if any(alike(table, rows) for table in self.tables) or all(
                any(alike(series[:, 1], row) for series in self.series) for row in rows
            ):
                return axis
        raise Failure(
            f"The figure does not show all {np.size(values)} values, as a heat map or as curves.",
            evidence="other values" if self.tables or self.series else "no values",
        )


def plot_of(value: object) -> Plot:
    """The content of a figure that the student's code made. Its picture is kept for the feedback.

    `value` is what they returned: a Figure, an Axes, something drawn on one, or a sequence that starts with
    one. Their function itself, or `pyplot`, stands for pyplot's current figure. A notebook itself stands for
    the last figure that the question's cells drew.
    """
    import numpy as np

    first = value
    while isinstance(first, list | tuple | np.ndarray) and len(first):
        first = first[0]
    if isinstance(first, Program):
        first = last_figure(first)
    reply = inside(first, figures.read) if isinstance(first, Remote) else None
    if reply is None:
        raise Failure(expected="a Matplotlib figure", subject=value, evidence=type(value).__name__)
    if not _is_sound(reply):
        raise Failure(f"The figure could not be read. At most {MAX_PARTS:,} lines or scatters can be.")
    keep_figure(reply["picture"])
    markers = np.vstack([np.empty((0, 5)), *reply["markers"]])
    texts = ("\n".join(filter(None, reply[key])) for key in ("xlabels", "ylabels", "texts"))
    return Plot(
        markers[np.isfinite(markers).all(axis=1)], *(reply[key] for key in list(_COLUMNS)[1:]), *texts
    )


def _is_sound(reply: Any) -> bool:
    """The student's code shares a process with the reader, and may have replaced it."""
    import numpy as np

    def all_of(key: str, kind: type) -> bool:
        parts = reply.get(key)
        return type(parts) is list and len(parts) <= MAX_PARTS and all(type(part) is kind for part in parts)

    if type(reply) is not dict or type(picture := reply.get("picture")) is not bytes:
        return False
    return (
        picture.startswith(_PNG)
        and len(picture) > len(_PNG) + 8
        and max(struct.unpack_from(">II", picture, len(_PNG))) <= 2 * figures.PICTURE_PIXELS
        and all(all_of(key, str) for key in ("xlabels", "ylabels", "texts"))
        and all(all_of(key, np.ndarray) for key in _COLUMNS)
        and all(
            part.dtype == float and part.ndim == 2 and columns in (None, part.shape[1])
            for key, columns in _COLUMNS.items()
            for part in reply[key]
        )
    )


def _trace(segments: np.ndarray) -> np.ndarray:
    """The cells that the segments, given in units of cells, pass through."""
    import numpy as np

    cells = np.zeros((_CELLS, _CELLS), bool)
    with np.errstate(all="ignore"):
        start, step = segments[:, :2], segments[:, 2:] - segments[:, :2]
        # Cut each segment to the square first: a steep line can be a million cells long.
        crossings = np.array([-start / step, (_CELLS - start) / step])
        enters = crossings.min(axis=0).max(axis=1).clip(0, None)
        leaves = crossings.max(axis=0).min(axis=1).clip(None, 1)
        lengths = (leaves - enters) * abs(step).max(axis=1)
        kept = np.flatnonzero((enters <= leaves) & (lengths <= 2 * _CELLS))
    counts = lengths[kept].astype(int) + 2
    if counts.sum() > _LONGEST_CURVE:
        return cells
    each = kept.repeat(counts)
    along = (np.arange(len(each)) - (counts.cumsum() - counts).repeat(counts)) / (counts - 1).repeat(counts)
    places = start[each] + step[each] * (enters[each] + along * (leaves - enters)[each])[:, None]
    cells[*places.clip(0, _CELLS - 1).astype(int).T] = True
    return cells


def _widen(cells: np.ndarray) -> np.ndarray:
    import numpy as np

    windows = np.lib.stride_tricks.sliding_window_view(np.pad(cells, _SLACK), cells.shape)
    return np.asarray(windows.any(axis=(0, 1)))
