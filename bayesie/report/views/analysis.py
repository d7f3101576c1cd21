"""One analysis as its reader meets it: sentences, the main table and the interval figure."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bayesie.data.outcomes import capped_ends
from bayesie.designs.observables.comparison import Levels
from bayesie.designs.shared.scales import MEAN_CHECK
from bayesie.effect.checks import Check
from bayesie.effect.evidence import model_in_words
from bayesie.effect.messages import say, say_counted, term, together
from bayesie.effect.priors import FLAT
from bayesie.effect.summary import Summary
from bayesie.effect.units import POOLED, sign_of
from bayesie.effect.wording import chance, number, one_or_between, p_value, percent, span, with_aside
from bayesie.evaluation.entries import Analysis, Update
from bayesie.evaluation.record import Record
from bayesie.inference.stan.outcome_models import MODELS
from bayesie.regression.two_stage import DIRECT_CHECK, PAST_ERROR_CHECK
from bayesie.report.exhibits import Exhibit, Intervals, Section, Table
from bayesie.report.labels import analysis_label, effect_axis, in_units, prior_label
from bayesie.report.verdicts import CONFIDENT, chance_range, shared_verdict
from bayesie.report.views.curves import curve_sections
from bayesie.report.views.marks import GREY, interval, zero_and_threshold
from bayesie.report.views.observables import levels_in_words
from bayesie.report.views.optimism import cuts_in_words
from bayesie.report.views.registry import view

_CASES = {
    "overrode": term("The data overrode the prior"),
    "conflict": term("Prior and data conflict, and the prior still dominates"),
    "surprised": term("The result surprised the prior"),
    "compromise": term("Prior and data differ, but not beyond chance"),
    "taught_little": term("The data taught little"),
    "narrowed": term("Prior and data agree, and the interval narrowed by {share}"),
    "agreed": term("Prior and data agree, and the prior added little"),
}


class Row(NamedTuple):
    label: str
    summary: Summary
    colour: int = GREY
    before_the_data: bool = False
    case: str = ""


def as_percent(logs: float, spread: float | None = None) -> str:
    """An effect in logs, as the percentage change that it implies."""
    return number(100 * math.expm1(min(logs, 50)), 100 * (spread or abs(logs) or 1)) + "%"


class AnalysisView:
    """`priced` says that an appraisal counts this analysis, and so has the last word on whether it pays."""

    def __init__(self, analysis: Analysis, priced: bool = False) -> None:
        self.analysis = analysis
        self.outcome = analysis.outcome
        self.label = analysis_label(analysis)
        self.scale = self.outcome.reader_scale
        self.units = self.outcome.reader_units
        self.in_logs = self.outcome.units == "log"
        self.own_target = priced and analysis.threshold_source == "study"
        self.on_the_mean = next((check for check in analysis.checks if priced and check.name == MEAN_CHECK), None)
        self.widenings = [check for check in analysis.checks if check.name in (PAST_ERROR_CHECK, DIRECT_CHECK)]
        self.informed = [update for update in analysis.updates if update.prior != FLAT]
        self.flat = next((update for update in analysis.updates if update.prior == FLAT), None)

    def point(self, summary: Summary) -> str:
        return number(summary.estimate * self.scale, self.spread(summary))

    def spread(self, summary: Summary) -> float:
        return self.scale * (summary.sd if math.isfinite(summary.sd) else self.analysis.frequentist.sd)

    def interval(self, summary: Summary) -> str:
        return span((summary.lower * self.scale, summary.upper * self.scale), self.spread(summary))

    def point_and_interval(self, summary: Summary) -> str:
        return with_aside(self.point(summary), self.interval(summary))

    def clears(self, summary: Summary) -> float | None:
        return summary.prob_benefit if self.analysis.threshold is None else summary.prob_cost_effective

    def chance(self, summary: Summary | None) -> str:
        probability = self.clears(summary) if summary else None
        return "–" if probability is None else chance(probability)

    @property
    def chances(self) -> list[float]:
        """After the data, under every prior, and under the robust version of each that is in conflict."""
        summaries = [summary for update in self.analysis.updates for summary in (update.after, update.robust)]
        return [self.clears(summary) or 0.0 for summary in summaries if summary]

    @property
    def uncapped_chances(self) -> list[float]:
        return [self.clears(update.uncapped) or 0.0 for update in self.analysis.updates if update.uncapped]

    @property
    def chances_at_bounds(self) -> list[float]:
        return [self.clears(end) or 0.0 for update in self.analysis.updates for end in update.at_bounds]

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
        if not self.chances:
            return "none"
        if sign_of(self.outcome.better) * (self.analysis.threshold or 0) < 0:
            return "margin"  # clearing it does not show a benefit, let alone one that pays
        return shared_verdict(self.chances, self.second_opinion, self.chances_at_bounds)

    @property
    def headline(self) -> str:
        if self.verdict == "none":
            return say("No finding")
        if self.verdict == "margin":
            return say("No verdict: the threshold allows harm")
        if self.analysis.threshold is None:
            likely = say("It probably helps")
            unlikely = say("It probably does not help")
            unsettled = say("Whether it helps is unsettled")
        elif self.own_target:
            likely = say("Probably on target")
            unlikely = say("Probably not on target")
            unsettled = say("Whether it is on target is unsettled")
        elif self.analysis.threshold_source == "respondents":  # which need not be what the stated prices require
            likely = say("Probably enough for respondents")
            unlikely = say("Probably not enough for respondents")
            unsettled = say("Whether it is enough for respondents is unsettled")
        else:
            likely = say("Probably enough to pay")
            unlikely = say("Probably not enough to pay")
            unsettled = say("Whether it is enough to pay is unsettled")
        if self.verdict in CONFIDENT:
            return likely if self.verdict == "likely" else unlikely
        if self.verdict == "attrition":
            return say(
                "{unsettled}, as the arms lost different shares: across the bounds, the chance is {chance}",
                unsettled=unsettled,
                chance=chance_range([*self.chances, *self.chances_at_bounds]),
            )
        if self.verdict == "depends":
            unsettled = say("{unsettled}, and depends on the prior", unsettled=unsettled)
        return say(
            "{unsettled}: the chance is {chance}", unsettled=unsettled, chance=chance_range(self.chances_to_quote)
        )

    @property
    def modelled(self) -> Summary | None:
        """The result on the data alone, if the chances come from another model than least squares."""
        return self.flat.after if self.flat and self.analysis.model in MODELS else None

    @property
    def widened(self) -> Summary | None:
        """The result on the data alone, if it allows for an effect that surrogates miss."""
        return self.flat.after if self.flat and self.widenings else None

    @property
    def levels(self) -> str:
        found = [result for result in self.analysis.results if isinstance(result, Levels)]
        return levels_in_words(found[0], self.outcome) if found else ""

    @property
    def finding(self) -> str:
        if self.analysis.withheld:
            return self.analysis.withheld
        frequentist = self.analysis.frequentist
        sentences = [
            say(
                "The estimated effect is {effect} (95% interval {interval}).",
                effect=self.outcome.with_units(self.point(frequentist)),
                interval=self.interval(frequentist),
            )
        ]
        sentences.append(self.levels)
        if self.modelled:
            sentences.append(
                say(
                    "The {model} model, which gives the chances, puts it at {effect}.",
                    model=model_in_words(self.analysis.model),
                    effect=self.point(self.modelled),
                )
            )
        if self.widened:
            sentences.append(
                say(
                    "Allowing for what the surrogates may miss, it is {effect}.",
                    effect=self.point_and_interval(self.widened),
                )
            )
        if self.in_logs:
            change = as_percent((self.modelled or frequentist).estimate, frequentist.sd)
            sentences.append(say("That is a change of {change}.", change=change))
        return together(sentences)

    @property
    def estimand(self) -> str:
        estimand = self.analysis.target.estimand
        return say("This is {words} ({estimand}).", words=estimand.words, estimand=estimand) if estimand else ""

    @property
    def method(self) -> str:
        analysis = self.analysis
        facts = [analysis.method]
        if analysis.n:
            facts.append(say_counted("{n:,} row", "{n:,} rows", analysis.n))
        if analysis.p_value is not None and not analysis.withheld:
            facts.append(p_value(analysis.p_value))
        return together([together([*facts, *self.further_tests], "; ") + ".", self.posteriors_by])

    @property
    def posteriors_by(self) -> str:
        if not self.analysis.updates:
            return ""
        engine = say("Stan engine") if self.analysis.updates[0].engine == "stan" else say("exact engine")
        return say("Posteriors: {model} model, {engine}.", model=model_in_words(self.analysis.model), engine=engine)

    @property
    def further_tests(self) -> list[str]:
        analysis = self.analysis
        tests = []
        if analysis.p_randomisation is not None:
            tests.append(say("by randomisation, {p}", p=p_value(analysis.p_randomisation)))
        if analysis.q_value is not None:
            tests.append(say("sharpened q = {q:.3f}", q=analysis.q_value))
        return tests

    @property
    def bounds(self) -> str:
        bounds = self.analysis.bounds
        if bounds is None:
            return ""
        spread = self.spread(self.analysis.frequentist)
        return say(
            "Allowing for those who were lost, and without covariates, Lee's bounds on the effect are {bounds} (95% "
            "interval {interval}).",
            bounds=span((self.scale * bounds.lower, self.scale * bounds.upper), spread),
            interval=span((self.scale * end for end in bounds.interval), spread),
        )

    @property
    def disclosures(self) -> list[str]:
        """What was done to the outcome, and the result without it."""
        sentences = []
        if self.on_the_mean:
            sentences.append(self.on_the_mean.message)
        if self.analysis.bounds and self.analysis.bounds.uneven:
            sentences.append(self.bounds)
        if self.outcome.capped:
            sentences.append(capping_in_words(self.outcome.capped))
        if self.flat and (uncapped := self.flat.uncapped):
            sentences.append(
                say(
                    "Uncapped, the data alone give {effect}, and a chance of {chance}.",
                    effect=self.point_and_interval(uncapped),
                    chance=self.chance(uncapped),
                )
            )
        if (free := self.analysis.scale_free) and free.summary.prob_benefit is not None:
            helps = chance(free.summary.prob_benefit)
            if free.as_ratio:
                sentences.append(say("By the ratio of means, the chance that it helps is {chance}.", chance=helps))
            else:
                sentences.append(say("By the mean itself, the chance that it helps is {chance}.", chance=helps))
        return sentences

    @property
    def benchmark(self) -> str:
        if self.analysis.benchmark is None:
            return ""
        return say(
            "As a check, which does not set the verdict: shrunk as earlier trials in economics suggest, "
            "the effect is {effect}, and the chance {chance}.",
            effect=self.point_and_interval(self.analysis.benchmark),
            chance=self.chance(self.analysis.benchmark),
        )

    def amount(self, effect: float) -> str:
        if self.in_logs:
            return say("{change} ({logs} log points)", change=as_percent(effect), logs=number(effect))
        return self.outcome.with_units(number(effect * self.scale))

    @property
    def threshold(self) -> str:
        return self.amount(self.analysis.threshold or 0)

    @property
    def question(self) -> str:
        source = self.analysis.threshold_source
        level = say("zero (no threshold was set)") if source is None else self.threshold
        if source == "break_even":
            level = say("{threshold}, the break-even effect", threshold=level)
        if source == "respondents":
            level = say("{threshold}, the respondents' median", threshold=level)
        if self.outcome.better == "higher":
            return say("Chance that it is above {level}", level=level)
        return say("Chance that it is below {level}", level=level)

    @property
    def cases(self) -> list[str]:
        """One sentence for each case, naming the priors to which it applies."""
        sentences = []
        for case in _CASES:
            if updates := [update for update in self.informed if update.case == case]:
                names = together((prior_label(update.prior) for update in updates), ", ")
                whose = None if len(updates) == len(self.informed) else names
                sentences.append(with_aside(_case_in_words(updates), whose) + ".")
        return sentences

    @property
    def cuts(self) -> str:
        return cuts_in_words({update.prior: update.turning_cut for update in self.informed})

    @property
    def alerts(self) -> list[Check]:
        return [check for check in self.analysis.checks if not check.passed]

    def rows(self) -> list[Row]:
        rows = [Row(say("Frequentist estimate"), self.analysis.frequentist)]
        if self.flat:
            rows.append(Row(say("Data alone (flat prior)"), self.flat.after))
        if self.analysis.benchmark:
            rows.append(Row(say("Shrunk as earlier trials suggest"), self.analysis.benchmark))
        for colour, update in enumerate(self.informed):
            name = prior_label(update.prior)
            if update.before:
                rows.append(Row(say("{name}: prior", name=name), update.before, colour, before_the_data=True))
            rows.append(Row(say("{name}: posterior", name=name), update.after, colour, case=_case_in_words([update])))
            if update.robust:
                rows.append(Row(say("{name}: robust posterior", name=name), update.robust, colour))
        return rows

    def figure(self) -> Intervals:
        return Intervals(
            title=say("The effect, before and after the data"),
            caption=say("Means and 95% intervals. Dashed lines are beliefs before the data."),
            x_label=effect_axis(self.units),
            marks=zero_and_threshold(self.analysis.threshold, self.scale),
            rows=[interval(row.label, row.summary, self.scale, row.colour, row.before_the_data) for row in self.rows()],
        )

    def numbers(self, row: Row) -> list[str]:
        """The cells under `number_headings`."""
        summary = row.summary
        sd = number(summary.sd * self.scale, self.spread(summary))
        return [row.label, self.point(summary), sd, self.interval(summary), self.chance(summary)]

    def table(self) -> Table:
        title = in_units(say("Results"), self.units)
        if not self.informed:
            rows = [self.numbers(row) for row in self.rows()]
            return Table(title=title, columns=number_headings(), rows=rows, caption=f"{self.question}.")
        return Table(
            title=title,
            columns=[*number_headings(), say("What happened")],
            rows=[[*self.numbers(row), row.case] for row in self.rows()],
            caption=f"{self.question}.",
        )

    def sections(self) -> list[Section]:
        """Its results' sections, those with one title joined, and the usual ones first."""
        design = say("The design")
        by_title: dict[str, list[Exhibit]] = {design: []}
        of_results = [section for result in self.analysis.results for section in view(result, self.outcome)]
        for section in (*curve_sections(self.analysis), *of_results):
            by_title.setdefault(section.title or design, []).extend(section.exhibits)
        return [Section(title=title, exhibits=exhibits) for title, exhibits in by_title.items() if exhibits]


def number_headings() -> list[str]:
    return ["", say("Effect"), say("SD or SE"), say("95% interval"), say("Chance")]


def capping_in_words(quantiles: tuple[float, float]) -> str:
    return say("Extreme values, {ends}, were capped (winsorised).", ends=capped_ends(quantiles))


def _case_in_words(updates: Sequence[Update]) -> str:
    """For updates that share a case."""
    case = updates[0].case
    cuts = sorted(update.narrowing or 0 for update in updates)
    return say(_CASES[case], share=one_or_between(percent(cuts[0]), percent(cuts[-1]))) if case else ""


def whole_sample_views(record: Record) -> list[AnalysisView]:
    """The findings of the first screen."""
    priced = {benefit.target for money in record.money for benefit in money.benefits}
    whole = [analysis for analysis in record.analyses if analysis.target.part is None]
    priced |= {analysis.target for analysis in whole if replace(analysis.target, round=POOLED) in priced}
    return [AnalysisView(analysis, analysis.target in priced) for analysis in whole]
