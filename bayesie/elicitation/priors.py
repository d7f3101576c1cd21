"""Priors fitted to each group's beans."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

from bayesie.effect.distribution import Printed
from bayesie.effect.priors import Curve
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number, span
from bayesie.elicitation.beans import Beans
from bayesie.elicitation.fitting import FAMILIES, fit
from bayesie.elicitation.histogram import Answer, Histogram, pool
from bayesie.elicitation.responses import Response
from bayesie.errors import InputError, one_of, suggestion
from bayesie.tables.cells import key


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ElicitedPrior(Curve):
    """A curve fitted to pooled beans, in the units of the grid. It keeps the answers, without names."""

    family: str
    gap: float
    answers: tuple[Answer, ...]

    @property
    def elicited(self) -> bool:
        return True

    @cached_property
    def histogram(self) -> Histogram:
        return pool(self.answers)

    @property
    def description(self) -> str:
        points = len(self.histogram.points)
        components = len(self.parts.weight) - points
        name = f"mixture of {components}" if self.family == "mixture" else self.family.replace("_", "-")
        return name + " with a spike" * bool(points)

    def refit(self, family: str = "auto", answers: Sequence[Answer] | None = None) -> "ElicitedPrior":
        """The prior under another family, or from other answers."""
        chosen = self.answers if answers is None else answers
        return _fitted(chosen, family, self.outcome, self.group, self.units, self.estimand)


def _fitted(
    answers: Sequence[Answer],
    family: str,
    outcome: str | None,
    group: str | None,
    units: str,
    estimand: Estimand | None,
) -> ElicitedPrior:
    try:
        fitted = fit(pool(answers), family)
    except InputError as error:
        raise InputError(f"For '{outcome}' in the group '{group}', {error}") from None
    return ElicitedPrior(
        fitted.parts,
        family=fitted.family,
        gap=fitted.gap,
        answers=tuple(answers),
        outcome=outcome,
        group=group,
        units=units,
        estimand=estimand,
    )


class Priors(Printed, Mapping[tuple[str, str], ElicitedPrior]):
    """Priors by outcome and group: `priors["exports_any", "academics"]`.

    `notes` say what was inferred or left out in reading the beans, and name nobody. `sources` are the hashes
    of the bean files. `locked` is the date and fingerprint of a locked prior file.
    """

    def __init__(
        self,
        priors: Iterable[ElicitedPrior],
        notes: Sequence[str] = (),
        sources: Sequence[str] = (),
        locked: tuple[str, str] | None = None,
    ) -> None:
        self._priors = {(str(prior.outcome), str(prior.group)): prior for prior in priors}
        self.notes, self.sources, self.locked = tuple(notes), tuple(sources), locked

    def __getitem__(self, which: tuple[str, str]) -> ElicitedPrior:
        if not isinstance(which, tuple) or len(which) != 2:
            raise _NoSuchPrior("Ask for a prior by outcome and group: priors[outcome, group].")
        groups = self.for_outcome(which[0])
        if not groups:
            raise _NoSuchPrior(f"There is no prior for '{which[0]}'. {suggestion(which[0], self.outcomes)}")
        for group, prior in groups.items():
            if key(group) == key(which[1]):
                return prior
        raise _NoSuchPrior(f"'{which[0]}' has no prior from '{which[1]}'. {suggestion(which[1], groups)}")

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self._priors)

    def __len__(self) -> int:
        return len(self._priors)

    @property
    def outcomes(self) -> list[str]:
        return list(dict.fromkeys(outcome for outcome, _ in self))

    def for_outcome(self, outcome: str) -> dict[str, ElicitedPrior]:
        """Each group's prior for one outcome."""
        return {group: prior for (name, group), prior in self._priors.items() if key(name) == key(outcome)}

    def save(self, path: str | PathLike[str], *, lock: bool = False) -> None:
        """Write a prior file, which `read_priors` opens. A locked one is dated, and refused if edited."""
        from bayesie.elicitation.prior_file import write_priors

        write_priors(self, path, lock)

    def __repr__(self) -> str:
        return "\n".join(
            f"{outcome}, {group}: mean {number(p.mean(), p.sd())}, 95% interval {span(p.interval(), p.sd())} "
            f"{p.units} ({p.description}, {len(p.answers)} respondents)"
            for (outcome, group), p in self._priors.items()
        )


class _NoSuchPrior(InputError, KeyError):
    __str__ = InputError.__str__


def fit_priors(beans: Beans, family: str = "auto") -> Priors:
    """Pool the beans of each outcome and group, and fit "normal", "skew_normal", "mixture" or "auto"."""
    if not isinstance(beans, Beans):
        raise InputError("fit_priors takes what read_beans returns: bi.fit_priors(bi.read_beans(path)).")
    family = one_of("family", str(family).replace("-", "_"), ("auto", *FAMILIES))
    groups: dict[tuple[str, str], list[Response]] = defaultdict(list)
    for response in beans.responses:
        groups[response.outcome, response.group].append(response)
    priors = []
    for (outcome, group), responses in groups.items():
        for field in ("units", "estimand"):
            stated = {key(getattr(r, field) or ""): r for r in responses}
            if len(stated) > 1:
                a, b, *_ = stated.values()
                raise InputError(
                    f"{b.place}: the beans for '{outcome}' from '{group}' differ in their {field}: "
                    f"'{getattr(a, field) or 'blank'}' from {a.respondent}, '{getattr(b, field) or 'blank'}' from "
                    f"{b.respondent}. Make them the same, or put them in different groups."
                )
        first = responses[0]
        priors.append(_fitted([r.answer for r in responses], family, outcome, group, first.units, first.estimand))
    return Priors(priors, [note.public for note in beans.notes], beans.sources)
