"""How a trial assigned one arm and its control, and drawing that assignment again."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.repetition import is_nested
from bayesie.designs.shared.whole_trial import groups_of_all_rows
from bayesie.effect.arrays import Bools, Floats, Ints

CHUNK = 200_000  # units times draws, which keeps the work within the processor's cache


@dataclass(frozen=True, eq=False)
class Assignment:
    """Units are clusters if those were assigned whole, and otherwise rows. They are shuffled within `blocks`.

    Every row that was randomised counts, whether or not it was followed up. Other arms stay as they are.
    """

    unit_of_row: Ints  # for each row of the frame; -1 if it is in neither arm
    treated: Bools
    blocks: Ints  # blocks of one size are next to each other, and so are a block's units
    clusters: Ints | None  # of each unit, where rows were assigned but errors are clustered

    @classmethod
    def of(cls, sample: Sample, arm: int = TREATED) -> "Assignment":
        """A cluster that spans strata cannot have been assigned within them, so then all are in one block."""
        strata, clusters = groups_of_all_rows(sample)
        codes = sample.arms.codes
        counted = ((codes == CONTROL) | (codes == arm)) & (strata >= 0)
        if clusters is not None:
            counted &= clusters >= 0
            clusters = pd.factorize(clusters[counted])[0]
        strata = strata[counted]
        treated = (codes[counted] == arm) * 1
        whole = clusters is not None and is_nested(clusters, treated)
        units = clusters if clusters is not None and whole else np.arange(len(treated))
        first_rows = np.unique(units, return_index=True)[1]
        blocks = strata[first_rows] if is_nested(units, strata) else np.zeros(len(first_rows), dtype=int)
        order = np.lexsort((treated[first_rows], blocks, np.bincount(blocks)[blocks]))
        unit_of_row = np.full(len(codes), -1)
        unit_of_row[counted] = np.argsort(order)[units]
        return cls(
            unit_of_row=unit_of_row,
            treated=treated[first_rows][order] == 1,
            blocks=pd.factorize(blocks[order])[0],
            clusters=None if clusters is None or whole else clusters[order],
        )

    @cached_property
    def fingerprint(self) -> bytes:
        """Analyses with the same one can share their draws."""
        return hashlib.sha256(
            b"".join(part.tobytes() for part in (self.unit_of_row, self.treated, self.blocks))
        ).digest()

    @property
    def shares(self) -> Floats:
        """The treated share of each unit's block."""
        return np.asarray((np.bincount(self.blocks, self.treated) / np.bincount(self.blocks))[self.blocks])

    def redrawn(self, times: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Tables of 0 and 1, with a row for each unit and a column for each draw."""
        sizes = np.bincount(self.blocks)[self.blocks]
        starts = np.flatnonzero(np.diff(sizes, prepend=0))
        by_size = [
            part.reshape(-1, size) for part, size in zip(np.split(self.treated, starts[1:]), sizes[starts], strict=True)
        ]
        width = max(CHUNK // len(sizes), 16)
        for done in range(0, times, width):
            draws = min(width, times - done)
            shuffled = [_shuffled(blocks, draws, rng) for blocks in by_size]
            yield np.hstack(shuffled).T.astype(np.float32, order="C")


def _shuffled(blocks: Bools, draws: int, rng: np.random.Generator) -> Bools:
    """A row for each draw, with every block in a random order.

    Each unit's arm rides in the last bit of a random key. In blocks of twenty or more, sorting those takes about half
    the time of NumPy's shuffle. In the smallest it takes a little longer.
    """
    keys = rng.integers(2**62, size=(draws, *blocks.shape))
    keys <<= 1
    keys |= blocks
    keys.sort()
    keys &= 1
    return keys.astype(bool).reshape(draws, -1)
