"""Selection on observables: the naive difference, overlap, and unseen confounders."""

from bayesie.designs.observables.comparison import Levels, SelectionSplit
from bayesie.designs.shared.confounding import BiasSurface, TraitSurface
from bayesie.designs.shared.propensity import Overlap
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number, span
from bayesie.report.exhibits import Chart, Contours, Section, Table, series
from bayesie.report.labels import effect_axis, level
from bayesie.report.views.marks import scaled
from bayesie.report.views.registry import untitled, view


def levels_in_words(levels: Levels, outcome: Outcome) -> str:
    treated, untreated = (level(mean, levels.se, outcome) for mean in (levels.with_treatment, levels.without_treatment))
    if outcome.units in ("log", "asinh"):
        return say(
            "On that scale, the mean is {treated} with the programme, against {untreated} without.",
            treated=treated,
            untreated=untreated,
        )
    return say(
        "The mean is {treated} with the programme, against {untreated} without.", treated=treated, untreated=untreated
    )


@view.register
def _levels(result: Levels, outcome: Outcome) -> list[Section]:
    """It has no section: `levels_in_words` puts it in the finding."""
    return []


@view.register
def _selection(result: SelectionSplit, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    split = {
        say("Naive difference"): result.naive,
        say("Effect on the treated"): result.on_treated,
        say("Selection bias"): result.naive - result.on_treated,
    }
    table = Table(
        title=say("The naive difference, split in two"),
        columns=["", effect_axis(outcome.reader_units)],
        rows=[[name, number(value * scale, result.se * scale)] for name, value in split.items()],
        caption=say("Selection bias is how much the treated would have differed from the rest without treatment."),
    )
    return untitled(table)


@view.register
def _overlap(result: Overlap, outcome: Outcome) -> list[Section]:
    titles = {None: say("Overlap"), "before": say("Overlap before matching"), "after": say("Overlap after matching")}
    chart = Chart(
        title=titles[result.when],
        x_label=say("Estimated chance of treatment"),
        y_label=say("Share of the arm (%)"),
        series=[
            series(result.edges, scaled(result.control, 100), say("Control"), style="bars"),
            series(result.edges, scaled(result.treated, 100), say("Treated"), style="bars"),
        ],
    )
    return untitled(chart)


@view.register
def _bias(result: BiasSurface, outcome: Outcome) -> list[Section]:
    contours = Contours(
        title=say("The estimate under an unseen confounder"),
        caption=say("Cinelli and Hazlett's bound, in the direction that works against the finding."),
        x_label=say("Share of treatment's remaining variance explained (%)"),
        y_label=say("Share of the outcome's remaining variance explained (%)"),
        x=scaled(result.shares, 100),
        y=scaled(result.shares, 100),
        z=list(scaled(result.estimates, outcome.reader_scale)),
        bold=result.threshold * outcome.reader_scale,
    )
    return untitled(contours)


@view.register
def _trait(result: TraitSurface, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    if result.raises_outcome:
        on_outcome = say("It multiplies the odds of the outcome by")
    else:
        on_outcome = say("It divides the odds of the outcome by")
    contours = Contours(
        title=say("The estimate under an unseen confounder"),
        caption=say(
            "Rosenbaum and Rubin's analysis, for a trait that {share:.0%} of people have.", share=result.prevalence
        ),
        x_label=say("The trait multiplies the odds of treatment by"),
        y_label=on_outcome,
        x=result.ratios,
        y=result.ratios,
        z=list(scaled(result.estimates, scale)),
        bold=result.threshold * scale,
    )
    table = Table(
        title=say("Range of estimates"),
        columns=[say("Odds ratios up to"), effect_axis(outcome.reader_units)],
        rows=[[number(strength), span(scaled(ends, scale), 1)] for strength, *ends in result.ranges],
    )
    return untitled(contours, table)
