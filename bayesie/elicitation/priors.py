"""Priors fitted to each group's beans."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from bayesie.data.cells import entry_for, key
from bayesie.effect.distribution import Printed
from bayesie.effect.priors import Prior
from bayesie.effect.wording import number, span
from bayesie.elicitation.beans import Beans
from bayesie.elicitation.elicited import ElicitedPrior, fitted_prior, read_family
from bayesie.elicitation.prior_file import PriorContents, read_prior_file, write_prior_file
from bayesie.elicitation.responses import Response
from bayesie.elicitation.small_groups import published, with_privacy, without_private_names
from bayesie.errors import InputError, suggestion

Reference = float | Mapping[str, float | None] | None


class Priors(Printed, Mapping[tuple[str, str], Prior]):
    """Priors by outcome and group: `priors["exports_any", "academics"]`.

    `notes` say what was inferred or left out in reading the beans, and name nobody. `sources` are the hashes
    of the bean files. `locked` is the date and fingerprint of a locked prior file.
    """

    def __init__(
        self,
        priors: Iterable[Prior],
        notes: Sequence[str] = (),
        sources: Sequence[str] = (),
        locked: tuple[str, str] | None = None,
    ) -> None:
        self.everything = list(priors)  # with any that differ only in their arm or round
        self._priors = {(str(prior.outcome), str(prior.group)): prior for prior in self.everything}
        self.notes = tuple(notes)
        self.sources = tuple(sources)
        self.locked = locked

    def __getitem__(self, which: tuple[str, str]) -> Prior:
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

    def for_outcome(self, outcome: str) -> dict[str, Prior]:
        """Each group's prior for one outcome."""
        return {group: prior for (name, group), prior in self._priors.items() if key(name) == key(outcome)}

    def elicited(self, outcome: str) -> dict[str, ElicitedPrior]:
        """Those of one outcome's priors that come from beans."""
        return {group: prior for group, prior in self.for_outcome(outcome).items() if isinstance(prior, ElicitedPrior)}

    def with_priors(self, priors: Iterable[Prior]) -> "Priors":
        """Other priors, with the same notes and provenance."""
        return Priors(priors, self.notes, self.sources, self.locked)

    def publish(self, *groups: str) -> "Priors":
        """The same priors, with these groups of one or two named in reports and locked files."""
        return self.with_priors(published(self.everything, groups))

    def save(self, path: str | PathLike[str], *, lock: bool = False) -> None:
        """Write a prior file, which `read_priors` opens. A locked one is dated, and refused if edited.

        It is made to be lodged, so it calls a group of one or two "Group 1", unless that was published.
        """
        priors = without_private_names(self.everything) if lock else self.everything
        write_prior_file(Path(path), PriorContents(priors, self.notes, self.sources), lock)

    def about(self, *, arms: str | Sequence[object]) -> "Priors":
        """The same priors, about only these `arms` of a trial."""
        return self.with_priors(prior.about(arms=arms) for prior in self.everything)

    def __repr__(self) -> str:
        return "\n".join(f"{prior.outcome}, {prior.group}: {_in_words(prior)}" for prior in self.everything)


def _in_words(prior: Prior) -> str:
    if not isinstance(prior, ElicitedPrior):
        return repr(prior)
    return (
        f"mean {number(prior.mean(), prior.sd())}, 95% interval {span(prior.interval(), prior.sd())} {prior.units} "
        f"({prior.description}, {len(prior.answers)} respondents)"
    )


class _NoSuchPrior(InputError, KeyError):
    __str__ = InputError.__str__


def read_priors(path: str | PathLike[str]) -> Priors:
    """Open a prior file. The stored parameters are used as they are: nothing is refitted.

    Parameters:
        path: A saved or locked prior file.
    """
    return Priors(*read_prior_file(Path(path)))


def fit_priors(
    beans: Beans, family: str = "auto", *, reference_mean: Reference = None, reference_sd: Reference = None
) -> Priors:
    """Pool the beans of each outcome and group, and fit "normal", "skew_normal", "mixture" or "auto".

    The automatic fit keeps 2% of its weight on a wide tail, so that clear data can overrule it. `reference_mean` and
    `reference_sd` are what respondents were told that "percent" and "sd" are of: a number, or a dict by outcome.

    Parameters:
        beans: What `read_beans` returns.
    """
    if not isinstance(beans, Beans):
        raise InputError("fit_priors takes what read_beans returns: bi.fit_priors(bi.read_beans(path)).")
    family = read_family(family)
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
        priors.append(fitted_prior([r.answer for r in responses], family, family == "auto", about))
    return Priors(with_privacy(priors), [note.public for note in beans.notes], beans.sources)
