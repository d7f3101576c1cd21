"""From a file's entries to the answers that count: their bins, totals, units and repeats."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from bayesie.data.cells import key
from bayesie.data.numbers import typed_number
from bayesie.data.sentinels import NEGATIVE_CODES
from bayesie.effect.messages import say, say_counted, term
from bayesie.effect.units import Estimand, read_amount, read_units
from bayesie.elicitation.entries import NO_BEANS, Entry
from bayesie.elicitation.grids import MAX_BINS, Grid
from bayesie.elicitation.histogram import Answer
from bayesie.elicitation.labels import Bin, Label, edges, looks_like_a_date, read_label
from bayesie.elicitation.layouts import Hints
from bayesie.elicitation.totals import is_far_from, is_in_shares, usual_total
from bayesie.errors import InputError, listed, one_of

ONE_GROUP = term("experts")


class Response(NamedTuple):
    respondent: str
    group: str
    outcome: str
    units: str
    estimand: Estimand | None
    answer: Answer
    place: str


class Note(NamedTuple):
    """`public` names nobody, and may go into a report. `who` is for the analyst's own screen."""

    public: str
    who: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.who:
            return self.public
        more = " …" if len(self.who) > 50 else ""
        return f"{self.public} Who: {', '.join(self.who[:50])}{more}."


class _Counted(NamedTuple):
    entry: Entry
    beans: dict[Label, float]

    @property
    def who(self) -> str:
        return self.entry.about["respondent"]

    @property
    def total(self) -> float:
        return sum(self.beans.values())

    @property
    def placed(self) -> set[tuple[object, ...]]:
        """The answer itself, however its bins are spelt."""
        return {(label.lower, label.upper, beans) for label, beans in self.beans.items() if beans}


class Reader:
    def __init__(self, hints: Hints, units: str | None, estimand: str | None, total: float | None) -> None:
        self.hints = hints
        self.units = units
        self.estimand = estimand
        self.total = total
        self.blanks = NO_BEANS | {key(f"{code:g}" if isinstance(code, float) else code) for code in hints.missing}
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._spelling = {("outcome", name): grid.outcome for name, grid in hints.grids.items()}
        self._label = cache(read_label)
        self._edges = cache(edges)
        self._units = cache(read_units)

    def note(self, text: str, who: str | None = None) -> None:
        """With `who`, the text is about one answer, and is said once for all the answers that it fits."""
        self._notes[text] += [who] if who else []

    def notes(self) -> tuple[Note, ...]:
        notes = []
        for text, who in self._notes.items():
            if who:
                text = say_counted("{n:,} answer {fate}", "{n:,} answers {fate}", len(who), fate=text)
            notes.append(Note(text, tuple(who)))
        return tuple(notes)

    def _leave_out(self, outcome: str | None, reason: str, who: str) -> None:
        if outcome:
            self.note(say("on '{outcome}' left out: {reason}.", outcome=outcome, reason=reason), who)
        else:
            self.note(say("left out: {reason}.", reason=reason), who)

    def responses(self, entries: Sequence[Entry]) -> list[Response]:
        by_outcome: dict[str, dict[tuple[str, ...], list[_Counted]]] = defaultdict(lambda: defaultdict(list))
        for entry in self._as_last_finished(entries):
            try:
                counted = self._count(entry)
            except InputError as error:
                raise InputError(f"{entry.place}: {error}") from None
            if counted:
                by_outcome[entry.about["outcome"]][_identity(entry.about)].append(counted)
        responses = []
        for outcome, people in by_outcome.items():
            answers = [self._one_submission(submissions, outcome) for submissions in people.values()]
            all_bins = self._bins(answers, outcome)
            self._check_against_each_other(answers, outcome)
            for counted, bins in zip(answers, all_bins, strict=True):
                try:
                    responses.append(self._response(counted, bins))
                except InputError as error:
                    raise InputError(f"{counted.entry.place}: {error}") from None
        return responses

    def _as_last_finished(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        """A sitting on the board that was reopened counts only as it was last finished, with any skips."""
        latest: dict[str, pd.Timestamp] = {}
        times = [_time(entry.about.get("time", "")) if entry.about.get("sitting") else None for entry in entries]
        for entry, time in zip(entries, times, strict=True):
            if time is not None:
                latest[entry.about["sitting"]] = max(time, latest.get(entry.about["sitting"], time))
        for entry, time in zip(entries, times, strict=True):
            if time is not None and time < latest[entry.about["sitting"]]:
                reason = say("the sitting was reopened, and finished again")
                self._leave_out(entry.about.get("outcome"), reason, entry.about["respondent"])
            else:
                yield entry

    def _check_against_each_other(self, answers: Sequence[_Counted], outcome: str) -> None:
        """Where no total is declared, the other respondents' show what it was."""
        grid = self.hints.grids.get(key(outcome))
        is_declared = bool(self.total or (grid and grid.beans))
        for on_one_grid in _by_grid(answers):
            usual = usual_total([counted.total for counted in on_one_grid])
            has_fractions = any(beans % 1 for counted in on_one_grid for beans in counted.beans.values())
            for counted in on_one_grid:
                is_one_bean = counted.total == 1 and not has_fractions  # and so no share
                is_unchecked = is_one_bean or not (is_declared or is_in_shares(counted.total))
                if is_unchecked and is_far_from(counted.total, usual):
                    raise InputError(
                        f"{counted.entry.place}: {counted.who} placed {counted.total:g} beans on '{outcome}', where "
                        f"others placed {usual:g}. Correct the counts, or delete the answer to leave it out. If they "
                        "had another number of beans, give theirs as percentages."
                    )

    def _count(self, entry: Entry) -> _Counted | None:
        """An entry's beans by label, or None if it is no answer."""
        about = entry.about
        name = about.get("outcome") or self.hints.outcome
        if not name and len(self.hints.grids) == 1 and not entry.left_out:
            name = next(iter(self.hints.grids.values())).outcome
        if entry.left_out:
            self._leave_out(name, entry.left_out, about["respondent"] or entry.place)
            return None
        counts = [self._beans(text, label, about) for text, label in zip(entry.counts, entry.labels, strict=True)]
        if all(beans == 0 or beans in NEGATIVE_CODES for beans in counts):
            if about["respondent"]:
                self._leave_out(name, say("the grid is blank, so the respondent did not answer"), about["respondent"])
            return None
        if "group" not in about:
            self.note(say("There is no group column, so everyone is in one group, '{group}'.", group=say(ONE_GROUP)))
        for role, value in (
            ("respondent", about["respondent"]),
            ("outcome", name),
            ("group", about.get("group", ONE_GROUP)),
        ):
            if not value:
                cure = ", or pass outcome=" if role == "outcome" else ""
                raise InputError(f"these beans have no {role}. Fill in the column '{role}' on every row{cure}.")
            about[role] = value if role == "respondent" else self._spelling.setdefault((role, key(value)), value)
        if len(counts) > MAX_BINS:
            raise InputError(f"{about['respondent']} has {len(counts):,} bins, and the limit is {MAX_BINS}.")
        beans = {}
        for text, placed in zip(entry.labels, counts, strict=True):
            if placed < 0:
                raise InputError(
                    f"{about['respondent']} has {placed:g} beans in the bin '{text}', and a count is never negative. "
                    f"Correct it or, if it stands for an empty bin, declare missing = [{placed:g}]."
                )
            if (label := self._bin_label(text, entry)) in beans:
                raise InputError(f"the bin '{text}' appears twice. Correct one of the labels.")
            beans[label] = placed
        return _Counted(entry, beans)

    def _beans(self, text: str, label: str, about: dict[str, str]) -> float:
        if text.isdecimal() and text not in self.blanks:
            return float(text)
        beans = 0.0 if key(text) in self.blanks else typed_number(text.rstrip("% \xa0"))
        if beans is None or not math.isfinite(beans):
            raise InputError(f"{about['respondent']} has '{text}' beans in the bin '{label}'. Write a plain number.")
        return beans

    def _bin_label(self, text: str, entry: Entry) -> Label:
        if label := self._label(text, entry.decimal):
            serial = label.lower == label.upper and 36_000 < label.lower < 55_000 and len(entry.labels) > 1
            if not (serial and any(typed_number(other) is None for other in entry.labels)):
                return label
        if label or looks_like_a_date(text):
            raise InputError(
                f"the bin '{text}' is a date: Excel turns a label such as 5-10 into one. Retype it as '5 to 10'."
            )
        raise InputError(
            f"cannot read the bin '{text}'. Write it like '5 to 10', '[5,10)', 'less than -5' or '15 or more', or "
            "give the grid's `edges` and `columns`. If it is no bin, delete that column."
        )

    def _one_submission(self, submissions: list[_Counted], outcome: str) -> _Counted:
        """A repeat counts once. Of different submissions, the latest counts, if the file says which that is."""
        first, *later = submissions
        if not later:
            return first
        differing = [submission for submission in later if not submission.placed <= first.placed]
        if not differing:
            self.note(say("on '{outcome}' came more than once, and counted once.", outcome=outcome), first.who)
            return first
        times = [_time(submission.entry.about.get("time", "")) for submission in submissions]
        known = [time for time in times if time is not None]
        latest = [
            submission for submission, time in zip(submissions, times, strict=True) if known and time == max(known)
        ]
        if len(known) < len(times) or any(submission.placed != latest[0].placed for submission in latest):
            raise InputError(
                f"{differing[0].entry.place}: {first.who} answered '{outcome}' twice, differently (also at "
                f"{first.entry.place}). Delete the answer that should not count or, for two people, use two names."
            )
        self.note(
            say("on '{outcome}' replaced an earlier submission by the same respondent.", outcome=outcome), first.who
        )
        return latest[0]

    def _bins(self, answers: list[_Counted], outcome: str) -> list[dict[Bin, float]]:
        """Each answer's beans by bin: on the grid that all share if there is one, or else on its own."""
        shared = {(label.lower, label.upper): label for counted in answers for label in counted.beans}
        try:
            common = dict(zip(shared, edges(list(shared.values())), strict=True)) if len(shared) <= MAX_BINS else {}
        except InputError:
            common = {}
        grid = self.hints.grids.get(key(outcome))
        as_written = {ends: Bin(float(ends[0]), float(ends[1])) for ends in shared}
        if not common and grid and set(as_written.values()) <= set(grid.bins):
            common = as_written
        commonest, times = Counter(counted.total for counted in answers).most_common(1)[0]
        usual = self.total or (grid and grid.beans) or (commonest if times > 1 else None)
        result = []
        inferred = {}
        for counted in answers:
            labels = tuple(counted.beans)
            try:
                bins = self._edges(labels)
            except InputError as error:
                # Rows for empty bins may be left out, when the total shows that no bean is missing.
                if not common or counted.total != usual or len({label[1:3] for label in labels}) < len(labels):
                    raise InputError(
                        f"{counted.entry.place}: in {counted.who}'s grid for '{outcome}', {error}"
                    ) from None
                self.note(
                    say("on '{outcome}' skipped bins of the grid, which were taken as empty.", outcome=outcome),
                    counted.who,
                )
            if common:
                bins = [common[label.lower, label.upper] for label in labels]
            if any(
                interval != as_written[label.lower, label.upper] for interval, label in zip(bins, labels, strict=True)
            ):
                inferred[tuple(sorted({edge for interval in bins for edge in interval if math.isfinite(edge)}))] = True
            result.append(dict(zip(bins, counted.beans.values(), strict=True)))
        for inferred_edges in list(inferred)[:5]:
            shown = ", ".join(f"{edge:.12g}" for edge in inferred_edges)
            self.note(
                say(
                    "The labels for '{outcome}' are rounded, so these edges were inferred: {edges}.",
                    outcome=outcome,
                    edges=shown,
                )
            )
        return result

    def _response(self, counted: _Counted, bins: dict[Bin, float]) -> Response:
        about = counted.entry.about
        grid = self.hints.grids.get(key(about["outcome"]))
        self._check_total(counted, grid)
        units = self._answer_units(counted, grid)
        threshold = None
        if key(about.get("threshold", "")) not in self.blanks:
            threshold, stated = read_amount(about["threshold"].rstrip("% "))
            if stated not in ("", units):
                raise InputError(
                    f"{counted.who}'s threshold is in '{stated}', but the grid is not. Use the grid's units."
                )
            threshold = None if threshold in NEGATIVE_CODES and not about.get("sitting") else threshold
        answer = Answer.of(bins, threshold)
        named = about.get("estimand") or self.estimand
        estimand = one_of("estimand", named, Estimand) if named else None
        return Response(counted.who, about["group"], about["outcome"], units, estimand, answer, counted.entry.place)

    def _check_total(self, counted: _Counted, grid: Grid | None) -> None:
        outcome = counted.entry.about["outcome"]
        stated_total = typed_number(counted.entry.about.get("total", "").rstrip("% "))
        in_percent = not self.total and (stated_total == 100 or is_in_shares(counted.total))
        for declared in {stated_total, None if in_percent else self.total or (grid.beans if grid else None)}:
            if not declared or math.isclose(counted.total, declared):
                continue
            if is_far_from(counted.total, declared):
                raise InputError(
                    f"{counted.who} placed {counted.total:g} beans on '{outcome}', but the total should be "
                    f"{declared:g}. Correct the counts, or delete the answer to leave it out."
                )
            self.note(
                say(
                    "on '{outcome}' missed the total of {total:g} slightly, and counted as shares.",
                    outcome=outcome,
                    total=declared,
                ),
                f"{counted.who} ({counted.total:g})",
            )

    def _answer_units(self, counted: _Counted, grid: Grid | None) -> str:
        about = counted.entry.about
        written = {label.units for label in counted.beans}
        in_file = about.get("units", "")
        given = [self.units, grid and grid.units, *(written - {"%"})]
        if "%" not in in_file or not any(given):
            given.append(in_file)
        stated = {key(units): units for units in map(self._units, given) if units}
        if len(stated) > 1:
            raise InputError(f"the units of '{about['outcome']}' are given as {listed(stated.values())}. Keep one.")
        if not stated and self.units is None:
            if "%" in written:
                read_units("%")
            if mention := re.search(
                r"percent\w*( points)?|standard deviation|porcentual|por ciento", key(about.get("question", ""))
            ):
                raise InputError(
                    f"the question speaks of '{mention[0]}', but no units are given. Set units: pp, percent or sd."
                )
        return next(iter(stated.values()), "")


def _identity(about: Mapping[str, str]) -> tuple[str, ...]:
    """Two people with one name differ in their sitting on the board, or in their address."""
    if own_id := about.get("sitting") or about.get("person"):
        return about["group"], key(own_id)
    return about["group"], key(about["respondent"]), key(about.get("contact", ""))


def _by_grid(answers: Sequence[_Counted]) -> Iterable[list[_Counted]]:
    """Answers that share their bins, even if some skip empty ones, are on one grid. Else, those with as many."""
    ends = sorted({(label.lower, label.upper) for counted in answers for label in counted.beans})
    if all(a[1] <= b[0] for a, b in pairwise(ends)):
        return [list(answers)]
    by_size = defaultdict(list)
    for counted in answers:
        by_size[len(counted.beans)].append(counted)
    return by_size.values()


def _time(text: str) -> pd.Timestamp | None:
    """A time stamp, unless it is missing or its day and month could be either way round."""
    if not re.match(r"\d{4}[-/]|.*[A-Za-z]{3}", text):
        return None
    time = pd.to_datetime(text, errors="coerce", utc=True)
    return None if pd.isna(time) else time
