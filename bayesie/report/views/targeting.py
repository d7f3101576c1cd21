"""What each way of choosing whom to treat would achieve."""

from bayesie.designs.heterogeneity.targeting import RuleSummary, TargetingSummary
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number, percent, with_aside, with_interval
from bayesie.report.exhibits import Chart, Exhibit, Mark, Panels, Section, Table, Text, series
from bayesie.report.labels import capitalised
from bayesie.report.views.marks import GREY, scaled
from bayesie.report.views.registry import view


@view.register
def _(result: TargetingSummary, outcome: Outcome) -> list[Section]:
    verdicts = [
        say("Targeting by {rule} does {verdict}.", rule=rule.name, verdict=rule.verdict) for rule in result.rankings
    ]
    panels = Panels(
        title=say("The outcome by share treated"),
        caption=say("Doubly robust estimates, with 95% intervals."),
        charts=[_chart(rule, result, outcome) for rule in result.rankings],
    )
    exhibits: list[Exhibit] = [Text(text=together(verdicts)), _gain_shares(result), panels, _table(result, outcome)]
    return [Section(title=say("Whom to treat"), exhibits=exhibits)]


def _gain_shares(targeting: TargetingSummary) -> Panels | Text:
    if not all(rule.gain_shares for rule in targeting.rankings):
        return Text(text=say("Treating everyone does not clearly gain anything, so no share of that gain is drawn."))
    shares = scaled(targeting.shares, 100)
    lottery = series(shares, shares, say("At random"), style="dashed", colour=GREY)
    charts = []
    for rule in targeting.rankings:
        estimate, lower, upper = scaled(rule.gain_shares, 100)
        best = Mark(at=100 * rule.best_share, label=say("Pays best"))
        chart = Chart(
            title=capitalised(rule.name),
            x_label=say("Share treated (%)"),
            y_label=say("Share of the total gain (%)"),
            series=[series(shares, estimate, say("This ranking"), colour=0, lower=lower, upper=upper), lottery],
            marks=[best] if targeting.threshold else [],
        )
        charts.append(chart)
    return Panels(
        title=say("The share of the gain, by the share treated"),
        caption=say(
            "The total gain is that from treating everyone. A ranking beats a lottery where it lies above the dashed "
            "line. 95% intervals."
        ),
        charts=charts,
    )


def _chart(rule: RuleSummary, targeting: TargetingSummary, outcome: Outcome) -> Chart:
    scale = outcome.reader_scale
    shares = scaled(targeting.shares, 100)
    band = {"lower": scaled(rule.lower, scale), "upper": scaled(rule.upper, scale)}
    return Chart(
        title=capitalised(rule.name),
        x_label=say("Share treated (%)"),
        y_label=with_aside(say("Mean outcome"), "%" if outcome.share else None),
        series=[
            series(shares, scaled(rule.outcome, scale), say("This ranking"), colour=0, **band),
            series(shares, scaled(targeting.at_random.outcome, scale), say("At random"), style="dashed", colour=GREY),
        ],
    )


def _table(targeting: TargetingSummary, outcome: Outcome) -> Table:
    scale = outcome.reader_scale

    def in_words(estimate: float, se: float) -> str:
        ends = scaled([estimate - 1.96 * se, estimate + 1.96 * se], scale)
        return with_interval(scale * estimate, ends, scale * (se or targeting.average_se))

    rows = [
        [
            rule.name,
            rule.verdict,
            in_words(*rule.autoc),
            in_words(*rule.qini),
            in_words(*rule.over_forest) if rule.over_forest else "–",
            percent(rule.best_share),
            in_words(*rule.value),
        ]
        for rule in targeting.rankings
    ]
    lottery = targeting.at_random
    rows.append([lottery.name, "–", "–", "–", "–", percent(lottery.best_share), in_words(*lottery.value)])
    return Table(
        title=say("Ways to choose whom to treat"),
        columns=[
            say("First to be treated"),
            say("Verdict"),
            "AUTOC",
            "Qini",
            say("Qini less the forest's"),
            say("Best share"),
            say("Held-out value"),
        ],
        rows=rows,
        caption=say(
            "Value is the gain per head, net of a cost equal to an effect of {threshold} for each person treated, with "
            "at most {share:.0%} treated. It is judged in other folds than chose the share, so it falls where that "
            "choice is unstable. AUTOC and Qini measure how much larger the effect is among those ranked first. 95% "
            "intervals.",
            threshold=outcome.with_units(number(scale * targeting.threshold)),
            share=targeting.max_share,
        ),
    )
