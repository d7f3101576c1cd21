"""Fitting a curve to a pooled histogram.

The criterion is the expected log density under the histogram, uniform within each closed bin; an open bin
is a tail probability. Plain binned likelihood would shrink a curve into the middle of a full bin, a
certainty that nobody expressed. For the same reason no component, nor a skew-normal's short side, is
narrower than a uniform over the bin in which it sits. A mixture never has more peaks than the
beans have. Every fit is deterministic.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import optimize, special

from bayesie.effect.arrays import Floats
from bayesie.effect.components import Parts, joined
from bayesie.effect.priors import Curve
from bayesie.elicitation.histogram import Histogram
from bayesie.elicitation.peaks import adds_a_peak
from bayesie.errors import InputError

FAMILIES = ("normal", "skew_normal", "mixture")
QUICK = "quick"  # as faithful as "auto", but with no search for the fewest components
CLOSE = 0.045  # the largest CDF gap that `auto` accepts; a normal on a single full bin has 0.042
SETTLED = 1e-5  # a gain in expected log density that is not worth another step
UNIFORM_SD = 1 / math.sqrt(12)
TAIL_SHARE, TAIL_WIDTH = 0.02, 3  # of the weight; times the SD
POINT_SD = 0.0005  # of the narrowest bin
PIECES, FINEST = (2, 3, 5), 8  # normals to a bin
MOST_STEPS = 30  # past which narrow bins with few beans share their normals
GRADUALLY = 0.1  # the growth in a normal's width, for each unit of distance
OVERLAP = 0.55  # a normal's SD over its spacing, which leaves a ripple of 0.5%
_NODES, _WEIGHTS = legendre.leggauss(8)


class Fitted(NamedTuple):
    family: str
    parts: Parts
    gap: float  # the largest distance between the curve's CDF and the beans', over the bin edges
    close: bool


class _Target:
    """A histogram without its points, standardised, as weighted nodes and tails."""

    def __init__(self, histogram: Histogram) -> None:
        rest = 1 - sum(histogram.points.values())
        self.histogram = smooth = replace(
            histogram,
            mass=histogram.mass / rest,
            below={edge: mass / rest for edge, mass in histogram.below.items()},
            above={edge: mass / rest for edge, mass in histogram.above.items()},
            points={},
        )
        self.centre = smooth.mean()
        self.scale = smooth.sd()
        self.edges = (smooth.edges - self.centre) / self.scale
        grain = smooth.grain / self.scale
        self._floors = np.concatenate([grain[:1] / 2, grain * UNIFORM_SD, grain[-1:] / 2])
        full = smooth.mass > 0
        self.x = (self.edges[:-1][full, None] + np.diff(self.edges)[full, None] * (_NODES + 1) / 2).ravel()
        self.weight = (smooth.mass[full, None] * _WEIGHTS / 2).ravel()
        tails = [(-1, *tail) for tail in smooth.below.items()] + [(1, *tail) for tail in smooth.above.items()]
        self.side, edge, self.tail_mass = np.array(tails).reshape(-1, 3).T
        self.tail_edge = (edge - self.centre) / self.scale
        centres, widths, self.cell_mass = smooth.cells
        self.cell_centre = (centres - self.centre) / self.scale
        self.cell_width = widths / self.scale
        # Beans in an open bin do not say how far out they lie, so no component may wander off with them.
        self.lowest = self.cell_centre[0] - self.cell_width[0]
        self.highest = self.cell_centre[-1] + self.cell_width[-1]
        # The histogram as steps, with those bins in their places, even where they overlap another respondent's.
        starts = self.cell_centre - self.cell_width / 2
        stops = self.cell_centre + self.cell_width / 2
        self.step_edges = np.unique(np.append(starts, stops).round(9))
        middles = (self.step_edges[1:] + self.step_edges[:-1])[:, None] / 2
        self.steps = ((middles > starts) & (middles < stops)) @ (self.cell_mass / self.cell_width)

    def floor(self, at: Floats) -> Floats:
        """The least SD for a component centred at each place. Inside an open bin, half the last bin."""
        return np.asarray(self._floors[self.edges.searchsorted(at)])

    def score(self, parts: Parts) -> float:
        total = self.weight @ parts.logpdf(self.x)
        if len(self.side):
            below = parts.cdf(self.tail_edge)
            total += self.tail_mass @ np.log(np.maximum(np.where(self.side < 0, below, 1 - below), 1e-300))
        return float(total)


Fitter = Callable[[_Target], Iterator[Parts]]


def _normals(weight: Floats, loc: Floats, scale: Floats) -> Parts:
    return Parts(weight / weight.sum(), loc, scale, np.zeros(len(loc)))


def _expectation_maximisation(target: _Target, start: Parts) -> Parts:
    """Fit a Gaussian mixture. Open bins are censored observations (McLachlan and Jones 1988)."""
    weight, loc, scale, _ = start
    x = target.x[:, None]
    side = target.side[:, None]
    edge = target.tail_edge[:, None]
    powers = target.weight * target.x ** np.arange(3)[:, None]
    score = -math.inf
    for _ in range(300):
        logs = np.log(weight / scale) - ((x - loc) / scale) ** 2 / 2
        overall = np.logaddexp.reduce(logs, axis=1)
        previous = score
        score = float(target.weight @ overall)
        total, first, second = powers @ np.exp(logs - overall[:, None])
        if len(side):
            z = side * (loc - edge) / scale
            log_beyond = special.log_ndtr(z)
            logs = np.log(weight) + log_beyond
            overall = np.logaddexp.reduce(logs, axis=1)
            score += float(target.tail_mass @ overall)
            held = np.exp(logs - overall[:, None])
            shift = side * scale * np.exp(-(z**2) / 2 - log_beyond) / math.sqrt(2 * math.pi)
            total += target.tail_mass @ held
            first += target.tail_mass @ (held * (loc + shift))
            second += target.tail_mass @ (held * (loc**2 + scale**2 + shift * (loc + edge)))
        weight = np.maximum(total, 1e-12)
        moved = np.minimum(np.maximum(first / weight, target.lowest), target.highest)
        spread = np.sqrt(np.maximum(second / weight - 2 * moved * first / weight + moved**2, 0))
        spread = np.maximum(np.minimum(spread, target.highest - target.lowest), target.floor(moved))
        change = np.abs(moved - loc).max() + np.abs(spread - scale).max()
        loc = moved
        scale = spread
        if change < 1e-8 or (len(loc) > 1 and abs(score - previous) < SETTLED):
            break
    order = [k for k in np.argsort(loc) if weight[k] > 1e-6]
    return _normals(weight[order], loc[order], scale[order])


def _normal(target: _Target) -> Iterator[Parts]:
    yield _expectation_maximisation(target, _normals(np.ones(1), np.zeros(1), np.ones(1)))


def _skew_normal(target: _Target) -> Iterator[Parts]:
    def parts(values: Floats) -> Parts:
        loc, log_scale, shape = values
        least = target.floor(np.array([loc]))[0] * math.hypot(1, shape)
        return Parts(*np.array([[1], [loc], [max(math.exp(log_scale), least)], [shape]]))

    side = 1 if target.cell_mass @ target.cell_centre**3 >= 0 else -1
    bounds = [(target.lowest - 2, target.highest + 2), (-3, 2), (-20, 20)]
    best = optimize.minimize(
        lambda values: -target.score(parts(values)),
        np.array([-0.9 * side, 0.3, 2.0 * side]),
        method="Nelder-Mead",
        bounds=bounds,
        options={"xatol": 0.01, "fatol": SETTLED / 10, "maxfev": 600},
    )
    yield parts(best.x)


def _mixtures(target: _Target) -> Iterator[Parts]:
    """Two to five components, then one for each bin, and last many, which follow any histogram without a ripple."""
    mass = target.cell_mass
    centre = target.cell_centre
    spread = np.maximum(target.cell_width * UNIFORM_SD, target.floor(centre))
    each_bin = _normals(mass, centre, spread)
    for k in range(2, min(5, len(mass)) + 1):
        quantiles = centre[np.searchsorted(np.cumsum(mass), (np.arange(k) + 0.5) / k)] + np.linspace(-0.05, 0.05, k)
        starts = [_merged(each_bin, k), _normals(np.ones(k), quantiles, np.geomspace(0.3, 1.2, k))]
        yield max((_expectation_maximisation(target, start) for start in starts), key=target.score)
    outside = (centre < target.edges[0]) | (centre > target.edges[-1])
    yield each_bin._replace(loc=centre + outside * np.sign(centre - target.edges[0]) * target.cell_width / 2)
    yield from _as_placed(target)


def _plateaus(target: _Target, pieces: int) -> Parts:
    """The steps, blurred: about this many overlapping normals to a bin, whose widths change only gradually.

    One normal to a bin would dip at every edge, and so would widths that jumped where the bins' do.
    """
    edges = target.step_edges
    reach = 1 / np.maximum(
        target.steps, 1 / np.ptp(edges)
    )  # the range or, if less, that of all the beans packed so densely
    finest = np.maximum(np.diff(edges), reach / MOST_STEPS) / pieces
    cuts = [edges[0]]
    while cuts[-1] < edges[-1] - 1e-9:
        distances = np.maximum(np.maximum(edges[:-1] - cuts[-1], cuts[-1] - edges[1:]), 0)
        cuts.append(cuts[-1] + (finest + GRADUALLY * distances).min())
    stretched = edges[0] + (np.array(cuts) - edges[0]) * np.ptp(edges) / np.ptp(cuts)
    mass = np.diff(np.interp(stretched, edges, np.append(0, np.cumsum(target.steps * np.diff(edges)))))
    middles = (stretched[1:] + stretched[:-1]) / 2
    full = mass > 1e-9
    return _normals(mass[full], middles[full], OVERLAP * np.diff(stretched)[full])


def _merged(parts: Parts, k: int) -> Parts:
    """Merge the neighbours that lose least by it until `k` components are left (Runnalls 2007)."""
    weight = parts.weight
    loc = parts.loc
    variance = parts.scale**2
    while len(weight) > k:
        both = weight[:-1] + weight[1:]
        centre = ((weight * loc)[:-1] + (weight * loc)[1:]) / both
        within = (weight * variance)[:-1] + (weight * variance)[1:]
        joint = (within + weight[:-1] * weight[1:] / both * np.diff(loc) ** 2) / both
        before = weight * np.log(variance)
        i = int(np.argmin(both * np.log(joint) - before[:-1] - before[1:]))
        weight, loc, variance = (
            np.concatenate([old[:i], new[i : i + 1], old[i + 2 :]])
            for old, new in ((weight, both), (loc, centre), (variance, joint))
        )
    return _normals(weight, loc, np.sqrt(variance))


def _as_placed(target: _Target) -> Iterator[Parts]:
    for pieces in PIECES:
        yield _plateaus(target, pieces)


_FITTERS: dict[str, Fitter] = {"normal": _normal, "skew_normal": _skew_normal, "mixture": _mixtures}


def _judge(family: str, standardised: Parts, target: _Target, histogram: Histogram) -> Fitted:
    """Put a fit back on the beans' scale, add any points as narrow components, and measure it."""
    weight, loc, scale, shape = standardised
    smooth = Curve(Parts(weight, target.centre + target.scale * loc, target.scale * scale, shape))
    least, most = target.histogram.cdf_bounds(histogram.edges)
    cdf = smooth.cdf(histogram.edges)
    rest = 1 - sum(histogram.points.values())
    gap = rest * float(np.maximum(least - cdf, cdf - most).max())
    drift = abs(smooth.mean() - target.centre) / target.histogram.width_at(target.centre)
    ratio = smooth.sd() / target.scale
    slack = target.histogram.open_mass
    close = gap <= CLOSE and drift <= 0.1 + 2 * slack and 0.92 <= ratio <= 1.1 + 2 * slack
    parts = np.column_stack([smooth.parts._replace(weight=weight * rest), *np.array(_points(histogram)).T])
    return Fitted(family, Parts(*parts), gap, close)


def _points(histogram: Histogram) -> Parts:
    at, mass = np.array(list(histogram.points.items())).reshape(-1, 2).T
    return Parts(mass, at, np.full(len(at), POINT_SD * histogram.grain.min()), np.zeros(len(at)))


def _with_a_wide_tail(standardised: Parts, target: _Target) -> Parts:
    """No bean says how fast a curve should fall beyond the grid, so a little weight goes on a far wider one."""
    curve = Curve(standardised)
    wide = Parts(*np.array([[TAIL_SHARE], [curve.mean()], [TAIL_WIDTH * curve.sd()], [0]]))
    return joined([standardised._replace(weight=(1 - TAIL_SHARE) * standardised.weight), wide])


def fit(histogram: Histogram, family: str = "auto", wide_tail: bool = False) -> Fitted:
    """Fit one family or, for "auto", the simplest that follows the beans' CDF, mean and SD closely."""
    if histogram.open_mass > 1 - 1e-9:
        raise InputError(
            "all the beans are in an open-ended bin, which does not say how large the effect is expected to be. "
            "Ask again with a grid that reaches further, or give that bin an outer edge."
        )
    if sum(histogram.points.values()) > 1 - 1e-9:
        return Fitted("normal", _points(histogram), 0.0, True)
    target = _Target(histogram)
    searches: dict[str, dict[str, Fitter]] = {"auto": _FITTERS, QUICK: {"normal": _normal, "mixture": _as_placed}}
    name, parts = _closest(target, histogram, searches.get(family) or {family: _FITTERS[family]})
    return _judge(name, _with_a_wide_tail(parts, target) if wide_tail else parts, target, histogram)


def _closest(target: _Target, histogram: Histogram, families: Mapping[str, Fitter]) -> tuple[str, Parts]:
    tried = []
    for name, fitter in families.items():
        for parts in fitter(target):
            if adds_a_peak(parts, target.steps) or adds_a_peak(_with_a_wide_tail(parts, target), target.steps):
                continue
            fitted = _judge(name, parts, target, histogram)
            if fitted.close:
                return name, parts
            tried.append((fitted.gap, name, parts))
    if "mixture" in families:  # it dips only where the beans do
        finest = _plateaus(target, FINEST)
        tried.append((_judge("mixture", finest, target, histogram).gap, "mixture", finest))
    return min(tried, key=lambda attempt: attempt[0])[1:]
