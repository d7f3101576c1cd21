"""One analysis as its reader meets it: sentences, the main table and the interval figure."""

import math
from collections.abc import Iterable, Sequence

from bayesie.effect.exhibits import Check, Interval, Intervals, Mark, Table
from bayesie.effect.units import axis_label, sign_of
from bayesie.effect.wording import chance, number, span
from bayesie.inference.outcome_models import MODELS
from bayesie.study.record import FLAT, Analysis, Summary, Update
from bayesie.study.views import DATA_ALONE, shown

LIKELY = 2 / 3
_CASES = {
    "overrode": "The data overrode the prior",
    "conflict": "Prior and data conflict, and the prior still dominates",
    "taught_little": "The data taught little",
    "narrowed": "Prior and data agree, and the interval narrowed by {:.0%}",
    "agreed": "Prior and data agree, and the prior added little",
}
_HEADLINES = {  # with a threshold, and without
    "likely": ("Probably enough to pay", "It probably helps"),
    "unlikely": ("Probably not enough to pay", "It probably does not help"),
    "depends": ("Whether it is enough to pay depends on the prior", "Whether it helps depends on the prior"),
    "unclear": ("Unclear whether it is enough to pay", "Unclear whether it helps"),
    "margin": ("No verdict: the threshold allows harm", ""),
    "none": ("No finding", "No finding"),
}
_SOURCES = {"study": "", "break_even": ", the break-even effect", "respondents": ", the respondents' median"}


def verdict(chances: Sequence[float]) -> str:
    """What the chances under all the priors, taken together, allow one to say."""
    if min(chances) >= LIKELY:
        return "likely"
    if max(chances) <= 1 - LIKELY:
        return "unlikely"
    return "depends" if min(chances) < 0.5 < max(chances) and max(chances) - min(chances) > 0.2 else "unclear"


def chance_range(chances: Iterable[float], joiner: str = "to") -> str:
    found = list(chances)
    low, high = chance(min(found)), chance(max(found))
    merged = {("99%", ">99%"): ">98%", ("<1%", "1%"): "<2%", (low, low): low}
    return merged.get((low, high), f"{low} {joiner} {high}")


class Reading:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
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
    def verdict(self) -> str:
        one = self.analysis
        if self.chances and sign_of(one.better) * (one.threshold or 0) < 0:
            return "margin"  # clearing it does not show a benefit, let alone one that pays
        return verdict(self.chances) if self.chances else "none"

    @property
    def headline(self) -> str:
        headline = _HEADLINES[self.verdict][self.analysis.threshold is None]
        # Respondents said what would justify scaling up, which need not be what the stated prices require.
        asked = self.analysis.threshold_source == "respondents"
        return headline.replace("enough to pay", "enough for respondents") if asked else headline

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
        return text

    @property
    def bar(self) -> str:
        return f"{number((self.analysis.threshold or 0) * self.scale)} {self.units}".strip()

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
