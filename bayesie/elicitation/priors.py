"""Priors fitted to each group's beans."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from typing import Any

from bayesie.data.cells import entry_for, key
from bayesie.effect.distribution import Printed
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.wording import number, span
from bayesie.elicitation.beans import Beans
from bayesie.elicitation.fitting import FAMILIES, fit
from bayesie.elicitation.histogram import Answer, Histogram, pool
from bayesie.elicitation.responses import Response
from bayesie.errors import InputError, one_of, suggestion

Reference = float | Mapping[str, float | None] | None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ElicitedPrior(Curve):
    """A curve fitted to pooled beans, in the units of the grid. It keeps the answers, without names."""

    family: str
    gap: float
    answers: tuple[Answer, ...]
    wide_tail: bool = False  # as the automatic fit has

    @property
    def elicited(self) -> bool:
        return True

    @cached_property
    def histogram(self) -> Histogram:
        return pool(self.answers)

    @property
    def description(self) -> str:
        points = len(self.histogram.points)
        components = len(self.parts.weight) - points - int(self.wide_tail)
        name = f"mixture of {components}" if self.family == "mixture" else self.family.replace("_", "-")
        additions = {"a spike": points, "a wide tail": self.wide_tail}
        added = " and ".join(words for words, present in additions.items() if present)
        return f"{name} with {added}" if added else name

    def refit(self, family: str = "auto", answers: Sequence[Answer] | None = None) -> "ElicitedPrior":
        """The prior under another family, or from other answers."""
        return _fitted(self.answers if answers is None else answers, family, family == "auto", self._about())

    def with_answers(self, answers: Sequence[Answer]) -> "ElicitedPrior":
        """The same kind of curve, fitted to other answers."""
        return _fitted(answers, self.family, self.wide_tail, self._about())

    def _about(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Prior)}


def _fitted(answers: Sequence[Answer], family: str, wide_tail: bool, about: Mapping[str, Any]) -> ElicitedPrior:
    try:
        histogram = pool(answers)
        fitted = fit(histogram, family, wide_tail)
    except InputError as error:
        raise InputError(f"For '{about['outcome']}' in the group '{about['group']}', {error}") from None
    has_tail = wide_tail and len(fitted.parts.weight) > len(histogram.points)
    return ElicitedPrior(
        fitted.parts, family=fitted.family, gap=fitted.gap, answers=tuple(answers), wide_tail=has_tail, **about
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


def fit_priors(
    beans: Beans, family: str = "auto", *, reference_mean: Reference = None, reference_sd: Reference = None
) -> Priors:
    """Pool the beans of each outcome and group, and fit "normal", "skew_normal", "mixture" or "auto".

    The automatic fit keeps 2% of its weight on a wide tail, so that clear data can overrule it. `reference_mean` and
    `reference_sd` are what respondents were told that "percent" and "sd" are of: a number, or a dict by outcome.
    """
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
        about = {
            "outcome": outcome,
            "group": group,
            "units": first.units,
            "estimand": first.estimand,
            "reference_mean": entry_for(reference_mean, outcome),
            "reference_sd": entry_for(reference_sd, outcome),
        }
        priors.append(_fitted([r.answer for r in responses], family, family == "auto", about))
    return Priors(priors, [note.public for note in beans.notes], beans.sources)
