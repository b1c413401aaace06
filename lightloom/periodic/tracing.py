"""Continuous curves as points that are dense wherever they turn, with the resonances in them."""

from collections.abc import Callable, Sequence

import numpy as np

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.design.evaluators import Resonance
from lightloom.periodic.simulation import Curves, Simulation, Span
from lightloom.problems.responses import Response
from lightloom.problems.values import Complexes, Floats

MOST_POINTS = 500_000
FEWEST_TO_SHOW_LINES = 8  # An axis with fewer points is no spectrum.
LEAST_Q, MOST_Q = 2, 1e7
NARROW_Q, SETTLED_SHIFT = 3000, 2e-5
VISIBLE = 1e-3  # A pole that moves no amplitude that leaves by this much is no resonance.
STEP_SHARE = 0.1  # Of the accuracy: how far a curve may bow between two points.
# In half widths from a line's centre. They follow its phase evenly, and then its tails.
_FLANK = np.concatenate([np.tan(np.linspace(0, 1.4, 15)), 5.8 * 1.5 ** np.arange(1, 16)])

Sampler = Callable[[Floats], tuple[Floats, Floats]]


def converged(
    simulation: Simulation,
    design: Floats,
    spans: Sequence[Span],
    level: int | None,
    accuracy: float,
) -> Curves:
    """Return the curves on one level, or else on finer and finer ones until two agree."""
    ends = np.ravel(spans)
    first, *finer = simulation.levels(accuracy) if level is None else [level]
    answer = coarse = simulation.curves(design, spans, first, accuracy, None)
    for count, own in enumerate(finer):
        if count and not simulation.affords(design, ends, own, accuracy):
            break
        fine = simulation.curves(design, spans, own, accuracy, coarse.seeds)
        answer = _compared(simulation, fine, coarse)
        poles = answer.poles
        around = poles.real + np.abs(poles.imag) * np.array([[-2], [-1], [-0.5], [0.5], [1], [2]])
        points = np.concatenate(
            [fine.seeds, around, *(np.linspace(*x, 65) for x in spans)], axis=None
        )
        points = points[np.searchsorted(ends, points) % 2 == 1]
        # No mesh places a very narrow line to a small share of its width. That error is reported,
        # but it is no reason to go on.
        narrow = fine.poles[np.abs(fine.poles.imag) * 2 * NARROW_Q < np.abs(fine.poles.real), None]
        excused = (SETTLED_SHIFT * np.abs(narrow.real) / np.abs(points - narrow)).sum(0)
        if (
            not len(points)
            or (answer.at(points)[1] <= (accuracy + excused) * simulation.spans).all()
        ):
            break
        coarse = fine
    return answer


def _compared(simulation: Simulation, fine: Curves, coarse: Curves) -> Curves:
    def at(points: Floats) -> tuple[Floats, Floats]:
        values, errors = fine.at(points)
        return values, np.maximum(errors, simulation.distance(values, coarse.at(points)[0]))

    return Curves(at, fine.seeds, fine.poles)


def visible(
    poles: Complexes, leaving: Callable[[Floats], Complexes], spans: Sequence[Span]
) -> Complexes:
    """Keep the poles in the spans that show in `leaving`, which maps points to (column, points)."""
    low, high = np.array(spans).T
    inside = (low <= poles.real[:, None]) & (poles.real[:, None] <= high)
    poles, span = poles[inside.any(1)], inside[inside.any(1)].argmax(1)
    if not len(poles):
        return np.asarray(poles)
    # Near a line an amplitude is swing / (x − i) on a smooth background, with x in half widths.
    half_widths = np.abs(poles.imag)[:, None]
    first = (poles.real[:, None] - 1.5 * half_widths).clip(min=low[span, None])
    last = (poles.real[:, None] + 1.5 * half_widths).clip(max=high[span, None])
    points = first + (last - first) * np.linspace(0, 1, 9)
    x = (points - poles.real[:, None]) / half_widths
    lines = [half_widths / (points - each[:, None]) for each in (poles, poles.conj())]
    solver = np.linalg.pinv(np.stack([*lines, *(x**n for n in range(4))], -1))
    amplitudes = leaving(points.ravel()).reshape(-1, *points.shape)
    swing, mirrored = (np.abs((solver[:, row] * amplitudes).sum(-1)).max(0) for row in (0, 1))
    # A table's kink is fitted by poles, which swing little, and alike on both sides of the axis.
    least = VISIBLE + 3 * half_widths[:, 0] / np.maximum(np.abs(poles.real), (high - low)[span])
    return np.asarray(poles[(swing > least) & (swing > 2 * mirrored)])


def narrower_than(axis: Floats, poles: Complexes) -> Complexes:
    """Keep the poles whose width is less than the step of the axis there."""
    points = np.sort(axis)
    after = np.searchsorted(points, poles.real).clip(1, len(points) - 1)
    return np.asarray(poles[2 * np.abs(poles.imag) < points[after] - points[after - 1]])


def resonances(poles: Complexes, *, axis_is_angle: bool) -> list[Resonance]:
    """Return each line once, in order. Several beams can show the same one."""
    lines: list[Resonance] = []
    for pole in np.sort(poles).tolist():
        line = Resonance(pole.real, 2 * abs(pole.imag))
        is_known = any(np.abs(np.subtract(line, x)).max() < 0.1 * line.width for x in lines[-4:])
        quality = (90 if axis_is_angle else line.centre) / line.width
        if not is_known and LEAST_Q <= quality <= MOST_Q:
            lines.append(line)
    return lines


def densify(
    at: Sampler,
    span: Span,
    seeds: Floats,
    poles: Complexes,
    responses: Sequence[Response],
    accuracy: float,
) -> tuple[Floats, Floats, Floats]:
    """Return points in a span, the values there, and errors that cover each step to the next."""
    low, high = span
    reach = np.abs(poles.imag)[:, None] * _FLANK
    is_near = reach < np.minimum(
        np.diff(np.sort(poles.real)).mean() if len(poles) > 1 else np.inf, (high - low) / 16
    )
    flanks = [(poles.real[:, None] + side * reach)[is_near] for side in (-1, 1)]
    points = np.unique(np.concatenate([np.linspace(low, high, 65), seeds, *flanks]))
    points = points[(low <= points) & (points <= high)]
    if len(points) == 1:
        return points, *at(points)
    both = at(np.concatenate([points, (points[:-1] + points[1:]) / 2]))
    (values, middle), (errors, middle_errors) = (np.split(each, [len(points)], 1) for each in both)
    allowed = STEP_SHARE * accuracy * np.array([[each.span] for each in responses])
    steps, gaps = np.zeros_like(values), np.arange(len(points) - 1)
    while True:
        stop_if_cancelled()
        bow = np.abs(
            [
                response.residual(
                    own, ends[gaps] + response.residual(ends[gaps + 1], ends[gaps]) / 2
                )
                for response, own, ends in zip(responses, middle, values, strict=True)
            ]
        )
        steps[:, gaps] = np.maximum(1.5 * bow, middle_errors)
        widths = points[gaps + 1] - points[gaps]
        is_split = (bow > allowed).any(0) & (widths > 1e-10 * max(abs(low), abs(high)))
        if not is_split.any() or len(points) > MOST_POINTS:
            return (
                points,
                values,
                np.nan_to_num(np.maximum(errors, steps), nan=np.inf, posinf=np.inf),
            )
        gaps = gaps[is_split]
        points = np.insert(points, gaps + 1, points[gaps] + widths[is_split] / 2)
        values, errors, steps = (
            np.insert(old, gaps + 1, new[:, is_split], axis=1)
            for old, new in ((values, middle), (errors, middle_errors), (steps, bow))
        )
        gaps = ((gaps + np.arange(len(gaps)))[:, None] + [0, 1]).ravel()
        middle, middle_errors = at((points[gaps] + points[gaps + 1]) / 2)


def merged(spans: Sequence[Span]) -> list[Span]:
    """Return spans in order, with those that overlap as one."""
    joined: list[Span] = []
    for low, high in sorted((float(min(span)), float(max(span))) for span in spans):
        if joined and low <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return joined
