"""One analysis as its reader meets it: sentences, the main table and the interval figure."""

import math
from collections.abc import Iterable, Sequence

from bayesie.data.outcomes import capping_in_words
from bayesie.designs.shared.scales import MEAN_CHECK
from bayesie.effect.exhibits import Check, Interval, Intervals, Mark, Table
from bayesie.effect.units import UNIT_WORDS, axis_label, sign_of
from bayesie.effect.wording import chance, number, span
from bayesie.inference.stan.outcome_models import MODELS
from bayesie.study.record import FLAT, Analysis, Record, Summary, Update
from bayesie.study.views import DATA_ALONE, shown

LIKELY = 0.9
_CASES = {
    "overrode": "The data overrode the prior",
    "conflict": "Prior and data conflict, and the prior still dominates",
    "taught_little": "The data taught little",
    "narrowed": "Prior and data agree, and the interval narrowed by {:.0%}",
    "agreed": "Prior and data agree, and the prior added little",
}
_HEADLINES = {  # with a threshold, and without
    "likely": ("Probably {enough}", "It probably helps"),
    "unlikely": ("Probably not {enough}", "It probably does not help"),
    "depends": (
        "Whether it is {enough} is unsettled, and depends on the prior: the chance is {chance}",
        "Whether it helps is unsettled, and depends on the prior: the chance is {chance}",
    ),
    "unclear": (
        "Whether it is {enough} is unsettled: the chance is {chance}",
        "Whether it helps is unsettled: the chance is {chance}",
    ),
    "margin": ("No verdict: the threshold allows harm", ""),
    "none": ("No finding", "No finding"),
}
CONFIDENT = ("likely", "unlikely")
_SOURCES = {"study": "", "break_even": ", the break-even effect", "respondents": ", the respondents' median"}


def verdict(chances: Sequence[float]) -> str:
    """What the chances under all the priors, taken together, allow one to say."""
    if min(chances) >= LIKELY:
        return "likely"
    if 1 - max(chances) >= LIKELY:
        return "unlikely"
    return "depends" if min(chances) < 0.5 < max(chances) and max(chances) - min(chances) > 0.2 else "unclear"


def chance_range(chances: Iterable[float], joiner: str = "to") -> str:
    found = list(chances)
    low, high = chance(min(found)), chance(max(found))
    merged = {("99%", ">99%"): ">98%", ("<1%", "1%"): "<2%", (low, low): low}
    return merged.get((low, high), f"{low} {joiner} {high}")


def shared_verdict(chances: Sequence[float], second_opinion: Sequence[float]) -> str:
    """The verdict, which is confident only if another way of measuring the same thing shares it."""
    first = verdict(chances)
    return "unclear" if first in CONFIDENT and verdict([*chances, *second_opinion]) != first else first


def as_percent(logs: float, spread: float | None = None) -> str:
    """An effect in logs, as the percentage change that it implies."""
    return number(100 * math.expm1(min(logs, 50)), 100 * (spread or abs(logs) or 1)) + "%"


class Reading:
    """`priced` says that an appraisal counts this finding, and so has the last word on whether it pays."""

    def __init__(self, analysis: Analysis, priced: bool = False) -> None:
        self.analysis = analysis
        self.own_target = priced and analysis.threshold_source == "study"
        self.on_the_mean = next((check for check in analysis.checks if priced and check.name == MEAN_CHECK), None)
        self.in_logs = analysis.reader_units == UNIT_WORDS["log"]
        self.scale, self.units = analysis.reader_scale, analysis.reader_units
        self.informed = [update for update in analysis.updates if update.prior != FLAT]
        self.flat = next((update for update in analysis.updates if update.prior == FLAT), None)

    def point(self, summary: Summary) -> str:
        return number(summary.estimate * self.scale, self.spread(summary))

    def spread(self, summary: Summary) -> float:
        return self.scale * (summary.sd if math.isfinite(summary.sd) else self.analysis.frequentist.sd)

    def interval(self, summary: Summary) -> str:
        return span((summary.lower * self.scale, summary.upper * self.scale), self.spread(summary))

    def clears(self, summary: Summary) -> float | None:
        return summary.prob_benefit if self.analysis.threshold is None else summary.prob_cost_effective

    def chance(self, summary: Summary | None) -> str:
        found = self.clears(summary) if summary else None
        return "–" if found is None else chance(found)

    @property
    def chances(self) -> list[float]:
        """After the data, under every prior, and under the robust version of each that is in conflict."""
        summaries = [s for update in self.analysis.updates for s in (update.after, update.robust) if s]
        return [self.clears(summary) or 0.0 for summary in summaries]

    @property
    def uncapped_chances(self) -> list[float]:
        return [self.clears(update.uncapped) or 0.0 for update in self.analysis.updates if update.uncapped]

    @property
    def second_opinion(self) -> list[float]:
        """The chances that a confident verdict must agree with: uncapped if it is about paying, and free of units."""
        chances = [] if self.analysis.threshold is None else self.uncapped_chances
        if free := self.analysis.scale_free:
            chances.append(0.5 if free.summary.prob_benefit is None else free.summary.prob_benefit)
        return chances

    @property
    def chances_to_quote(self) -> list[float]:
        """Those of the question asked: a chance of helping, free of units, is not one of clearing a threshold."""
        return self.chances + (self.second_opinion if self.analysis.threshold is None else self.uncapped_chances)

    @property
    def verdict(self) -> str:
        one = self.analysis
        if self.chances and sign_of(one.better) * (one.threshold or 0) < 0:
            return "margin"  # clearing it does not show a benefit, let alone one that pays
        return shared_verdict(self.chances, self.second_opinion) if self.chances else "none"

    @property
    def headline(self) -> str:
        one = self.analysis
        # Respondents said what would justify scaling up, which need not be what the stated prices require.
        enough = "enough for respondents" if one.threshold_source == "respondents" else "enough to pay"
        return _HEADLINES[self.verdict][one.threshold is None].format(
            enough="on target" if self.own_target else enough,
            chance=self.chances and chance_range(self.chances_to_quote),
        )

    @property
    def modelled(self) -> Summary | None:
        """The result on the data alone, if the chances come from another model than least squares."""
        return self.flat.after if self.flat and self.analysis.model in MODELS else None

    @property
    def finding(self) -> str:
        one = self.analysis
        if one.withheld:
            return one.withheld
        amount = f"{self.point(one.frequentist)} {self.units}".strip()
        text = f"The estimated effect is {amount} (95% interval {self.interval(one.frequentist)})."
        if found := self.modelled:
            text += (
                f" The {one.model.replace('_', '-')} model, which gives the chances, puts it at {self.point(found)}."
            )
        if self.in_logs:
            text += (
                f" That is a change of {as_percent((self.modelled or one.frequentist).estimate, one.frequentist.sd)}."
            )
        return text

    @property
    def disclosures(self) -> list[str]:
        """What was done to the outcome, and the result without it."""
        one, sentences = self.analysis, []
        if self.on_the_mean:
            sentences.append(self.on_the_mean.message)
        if one.capped:
            sentences.append(f"{capping_in_words(one.capped)} (winsorised).")
        if self.flat and (uncapped := self.flat.uncapped):
            sentences.append(
                f"Uncapped, the data alone give {self.point(uncapped)} ({self.interval(uncapped)}), and a chance of "
                f"{self.chance(uncapped)}."
            )
        if (free := one.scale_free) and free.summary.prob_benefit is not None:
            measure = "the ratio of means" if free.as_ratio else "the mean itself"
            sentences.append(f"By {measure}, the chance that it helps is {chance(free.summary.prob_benefit)}.")
        return sentences

    def amount(self, effect: float) -> str:
        if self.in_logs:
            return f"{as_percent(effect)} ({number(effect)} log points)"
        return f"{number(effect * self.scale)} {self.units}".strip()

    @property
    def bar(self) -> str:
        return self.amount(self.analysis.threshold or 0)

    @property
    def question(self) -> str:
        one = self.analysis
        side = "above" if one.better == "higher" else "below"
        if one.threshold_source is None:
            return f"Chance that it is {side} zero (no threshold was set)"
        return f"Chance that it is {side} {self.bar}{_SOURCES[one.threshold_source]}"

    @staticmethod
    def case(update: Update) -> str:
        return _CASES[update.case].format(update.narrowing) if update.case else ""

    @property
    def cases(self) -> list[str]:
        """One sentence for each case, naming the priors to which it applies."""
        sentences = []
        for case, words in _CASES.items():
            if updates := [update for update in self.informed if update.case == case]:
                cuts = sorted(update.narrowing or 0 for update in updates)
                told = words.replace("{:.0%}", " to ".join(dict.fromkeys(f"{cut:.0%}" for cut in (cuts[0], cuts[-1]))))
                whose = "" if len(updates) == len(self.informed) else f" ({', '.join(u.prior for u in updates)})"
                sentences.append(f"{told}{whose}.")
        return sentences

    @property
    def alerts(self) -> list[Check]:
        return [check for check in self.analysis.checks if not check.passed]

    def rows(self) -> list[tuple[str, Summary, int, bool]]:
        """Label, numbers, colour, and whether it is from before the data."""
        rows = [("Frequentist estimate", self.analysis.frequentist, -1, False)]
        rows += [(f"{DATA_ALONE} (flat prior)", self.flat.after, -1, False)] if self.flat else []
        for colour, update in enumerate(self.informed):
            stages = (("prior", update.before), ("posterior", update.after), ("robust posterior", update.robust))
            rows += [(f"{update.prior}: {stage}", s, colour, stage == "prior") for stage, s in stages if s]
        return rows

    def figure(self) -> Intervals:
        one, scale = self.analysis, self.scale
        threshold = [Mark(at=one.threshold * scale, label="Threshold")] if one.threshold is not None else []
        return Intervals(
            title="The effect, before and after the data",
            caption="Means and 95% intervals. Dashed lines are beliefs before the data.",
            x_label=axis_label(self.units),
            marks=[Mark(at=0), *threshold],
            rows=[
                Interval(
                    label=label,
                    estimate=s.estimate * scale,
                    lower=s.lower * scale,
                    upper=s.upper * scale,
                    colour=colour,
                    hollow=before,
                )
                for label, s, colour, before in self.rows()
            ],
        )

    def table(self) -> Table:
        cases = {f"{update.prior}: posterior": self.case(update) for update in self.informed}
        return Table(
            title="Results" + (f", in {self.units}" if self.units else ""),
            columns=["", "Effect", "SD or SE", "95% interval", "Chance", "What happened"][: 6 if cases else 5],
            rows=[
                [
                    label,
                    self.point(s),
                    number(s.sd * self.scale, self.spread(s)),
                    self.interval(s),
                    self.chance(s),
                    cases.get(label, ""),
                ][: 6 if cases else 5]
                for label, s, _, _ in self.rows()
            ],
            caption=f"{self.question}." + " Narrowing is against the interval from the data alone." * bool(cases),
        )


def readings_of(record: Record) -> list[Reading]:
    """The findings of the first screen."""
    priced = {label for money in record.money for label in money.outcomes}
    return [Reading(one, one.label in priced) for one in record.analyses if one.part is None]


def parts_table(title: str, parts: Sequence[Reading]) -> Table:
    """Subgroups, quantiles and the like: a row for each part and prior."""
    rows = []
    for reading in parts:
        one = reading.analysis
        own = [str(one.part), f"{reading.point(one.frequentist)} ({reading.interval(one.frequentist)})"]
        for i, update in enumerate(one.updates):
            after = f"{reading.point(update.after)} ({reading.interval(update.after)})"
            rows.append([*(own if i == 0 else ["", ""]), shown(update.prior), after, reading.chance(update.after)])
        rows += [] if one.updates else [[*own, "–", "–", "–"]]
    caveat = next((reading.analysis.caveat for reading in parts if reading.analysis.caveat), "")
    return Table(
        title=title + (f", in {parts[0].units}" if parts[0].units else ""),
        columns=["", "Frequentist (95% interval)", "Prior", "Posterior (95% interval)", "Chance"],
        rows=rows,
        caption=f"{parts[0].question}. {caveat}".strip(),
    )
