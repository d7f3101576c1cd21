"""A block of columns that a grid names, with its edges in the grid or in each respondent's own row."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesie.data.cells import key
from bayesie.data.numbers import first_unclear, plain, typed_number
from bayesie.data.sentinels import NEGATIVE_CODES
from bayesie.elicitation.entries import Entry
from bayesie.elicitation.grids import Grid
from bayesie.errors import InputError, suggestion


@dataclass(frozen=True)
class Block:
    """The places of a grid's columns in a header."""

    grid: Grid
    beans: list[int]
    edges: list[int]
    threshold: int | None
    missing: set[float | None]  # codes that cannot be edges

    @classmethod
    def find(cls, grid: Grid, header: Sequence[str], file: str, missing: Sequence[float | str]) -> "Block | None":
        """None if the file has none of its columns of beans."""
        keys = [key(text) for text in header]
        if not any(key(name) in keys for name in grid.columns):
            return None

        def place(name: str) -> int:
            if keys.count(key(name)) != 1:
                fault = "more than one" if key(name) in keys else "no"
                raise InputError(
                    f"{file} has {fault} column '{name}', which the grid for '{grid.outcome}' names. "
                    f"{suggestion(name, header)}"
                )
            return keys.index(key(name))

        return cls(
            grid=grid,
            beans=[place(name) for name in grid.columns],
            edges=[place(name) for name in grid.edge_columns],
            threshold=place(grid.threshold_column) if grid.threshold_column else None,
            missing={*NEGATIVE_CODES, *(typed_number(str(code)) for code in missing), None},
        )

    def entry(
        self, place: str, row: Sequence[str], about: dict[str, str], decimal: str | None, left_out: str | None
    ) -> Entry:
        about["outcome"] = self.grid.outcome
        if self.threshold is not None:
            about["threshold"] = row[self.threshold]
        counts = [row[j] for j in self.beans]
        numbers = [typed_number(count.rstrip("% ")) for count in counts]
        bins = self.grid.bins
        if self.edges and (left_out or not any(number not in {0, *self.missing} for number in numbers)):
            return Entry(place, about, ".", list(self.grid.columns), counts, left_out)  # no answer, so no edges
        if self.edges:
            try:
                bins = self.grid.own_bins(
                    [
                        self._edge(row[j], name, decimal)
                        for j, name in zip(self.edges, self.grid.edge_columns, strict=True)
                    ]
                )
            except InputError as error:
                raise InputError(
                    f"{place}: in {about['respondent']}'s grid for '{self.grid.outcome}', {error}"
                ) from None
        filled = [
            (interval, count)
            for interval, count, number in zip(bins, counts, numbers, strict=True)
            if number or interval.lower < interval.upper
        ]
        labels = [f"[{interval.lower:.12g}, {interval.upper:.12g})" for interval, _ in filled]
        return Entry(place, about, ".", labels, [count for _, count in filled], left_out)

    def _edge(self, text: str, column: str, decimal: str | None) -> float:
        digits = plain(text, decimal) if decimal else None
        is_unclear = decimal is None and first_unclear([text], ".,") is not None
        edge = float(digits) if digits else None if is_unclear else typed_number(text)
        if edge is None or edge in self.missing:
            raise InputError(
                f"the edge '{column}' is '{text}', so the beans have no bins. Correct it, or clear that row's beans. "
                "If it has a separator, set `decimal`."
            )
        return edge
