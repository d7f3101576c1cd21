"""A mixture of skew-normals as arrays, and the same beliefs on another scale."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats, log_sum_exp

REACH = 7  # scales either side of a component, past which it holds nothing
MAX_PIECES = 400  # of one component
NEGLIGIBLE = 1e-13  # a weight
PERCENT_GRAIN = 3.0  # points, across which the log of a percentage change is nearly straight
LOG_GRAIN = 0.03
EXACT_UNIT = 0.02  # a relative error in a unit, below which it changes nothing that is reported
MOST_MISJUDGED = 3.0  # the log of a unit over its estimate: twenty times


class Parts(NamedTuple):
    """The components of a mixture of skew-normals, one entry each."""

    weight: Floats
    loc: Floats
    scale: Floats
    shape: Floats

    def logpdf(self, x: Floats) -> Floats:
        weight, loc, scale, shape = np.array(self)[..., None]  # a row for each component, as sums down are quickest
        z = (x.ravel() - loc) / scale
        terms = np.log(weight / scale / math.sqrt(2 * math.pi)) - z**2 / 2
        if (skewed := self.shape != 0).any():
            terms[skewed] += math.log(2) + special.log_ndtr(shape[skewed] * z[skewed])
        return (log_sum_exp(terms, axis=0) if len(terms) > 1 else terms).reshape(x.shape)

    def cdf(self, x: Floats) -> Floats:
        z = np.clip((x[:, None] - self.loc) / self.scale, -40, 40)
        below = special.ndtr(z)
        if self.shape.any():
            below -= 2 * special.owens_t(z, self.shape)
        return np.asarray(below @ self.weight)

    def scaled(self, factor: float) -> "Parts":
        return self._replace(loc=self.loc * factor, scale=self.scale * factor)

    def blurred(self, sd: Floats | float) -> "Parts":
        """With normal noise added. A skew-normal plus a normal is a skew-normal."""
        symmetric = self.scale / np.hypot(1, self.shape)
        return self._replace(scale=np.hypot(self.scale, sd), shape=self.shape * symmetric / np.hypot(symmetric, sd))

    def only(self, chosen: np.ndarray) -> "Parts":
        """Some of the components, with weights that add up to one again."""
        weight, loc, scale, shape = (values[chosen] for values in self)
        return Parts(weight / weight.sum(), loc, scale, shape)


def joined(pieces: list[Parts]) -> Parts:
    return Parts(*np.concatenate(pieces, axis=1))


def _in_narrow_pieces(parts: Parts, grain: float) -> Parts:
    """The same density, as components no wider than `grain` where that takes few enough.

    A skew-normal is a narrower one plus normal noise. So it is a row of normals, weighted by that narrower one.
    """
    pieces = []
    for weight, loc, scale, shape in zip(*parts, strict=True):
        if scale <= grain:
            pieces.append(Parts(*np.array([[weight], [loc], [scale], [shape]])))
            continue
        symmetric = scale / math.hypot(1, shape)
        sd = min(max(grain, 2 * REACH * scale / MAX_PIECES), symmetric / math.sqrt(2))
        inner_scale = math.sqrt(scale**2 - sd**2)
        inner_shape = shape * symmetric / math.sqrt(symmetric**2 - sd**2)
        z = np.arange(-REACH, REACH, sd / inner_scale)
        heights = np.exp(-(z**2) / 2) * special.ndtr(inner_shape * z)
        pieces.append(Parts(weight * heights / heights.sum(), loc + inner_scale * z, np.full(len(z), sd), 0 * z))
    result = joined(pieces)
    return result.only(result.weight > NEGLIGIBLE)


def _through(parts: Parts, curve: Callable[[Floats], Floats], slope: Floats, bend: Floats) -> Parts:
    """Narrow components put through a rising curve, given its first two derivatives at their centres."""
    return parts._replace(loc=curve(parts.loc) + bend * parts.scale**2 / 2, scale=slope * parts.scale)


def percent_as_logs(parts: Parts) -> Parts:
    """Beliefs about a percentage change x, as beliefs about log(1 + x / 100). Falls past 100% are left out."""
    narrow = _in_narrow_pieces(parts, PERCENT_GRAIN)
    narrow = narrow.only(narrow.loc - narrow.scale > -100)
    slope = 1 / (100 + narrow.loc)
    return _through(narrow, lambda x: np.log1p(x / 100), slope, -(slope**2))


def logs_as_shares(parts: Parts, largest: float) -> Parts:
    """Beliefs about the log x of a ratio, as beliefs about exp(x) − 1. Those past ±`largest` are left out."""
    narrow = _in_narrow_pieces(parts, LOG_GRAIN)
    narrow = narrow.only(np.abs(narrow.loc) <= max(largest, np.abs(narrow.loc).min()))
    slope = np.exp(narrow.loc)
    return _through(narrow, np.expm1, slope, slope)


def times_a_noisy_unit(parts: Parts, error: float, long_tail: float = 0.0) -> Parts:
    """Beliefs multiplied by a unit's true size over its estimate, whose log has the standard error `error`.

    That log is a t with four degrees of freedom. A sample that misses a long tail gives both too small an SD and too
    small an error, so for an SD the log is raised by `long_tail`, and its upper half is 1 + 8 × `long_tail` as wide.
    """
    if error < EXACT_UNIT:
        return parts
    scores = np.linspace(-3, 3, 13)
    weights = np.exp(-(scores**2) / 2)
    logs = long_tail + error * special.stdtrit(4, special.ndtr(scores)) * np.where(scores > 0, 1 + 8 * long_tail, 1)
    logs = np.clip(logs, -MOST_MISJUDGED, MOST_MISJUDGED)
    gaps = np.gradient(logs)
    pieces = []
    for weight, log, gap in zip(weights / weights.sum(), logs, gaps, strict=True):
        scaled = parts.scaled(math.exp(log))
        pieces.append(scaled.blurred(np.abs(scaled.loc) * gap / 2)._replace(weight=weight * parts.weight))
    return joined(pieces)
