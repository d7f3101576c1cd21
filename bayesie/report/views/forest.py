"""Who benefits, by a causal forest."""

from bayesie.designs.heterogeneity.forest import ForestSummary
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Chart, Exhibit, Intervals, Mark, Section, Text, series
from bayesie.report.labels import effect_axis
from bayesie.report.views.groups import covariate_map, gaps_table
from bayesie.report.views.marks import GREY, interval, scaled
from bayesie.report.views.registry import check_exhibits, exhibits_of, view


@view.register
def _(result: ForestSummary, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    doubled = say("Variances are doubled, as the same rows formed the quartiles.")
    about_the_average = say(
        "The average here adjusts for all these covariates, so it can differ a little from the trial's main estimate, "
        "which is the one to quote."
    )
    exhibits: list[Exhibit] = [
        Text(text=result.verdict, alert=result.heterogeneity_p >= 0.05),
        _histogram(result, outcome),
        _quartiles(result, outcome),
        gaps_table(result.comparison, scale, doubled),
        covariate_map(result.comparison.covariates, result.comparison.groups, say("Covariates by quartile")),
        Text(text=about_the_average),
        *check_exhibits(result.checks, outcome),
        *exhibits_of(result.overlap, outcome),
    ]
    return [Section(title=say("Who benefits"), exhibits=exhibits)]


def _histogram(forest: ForestSummary, outcome: Outcome) -> Chart:
    edges = scaled(forest.edges, outcome.reader_scale)
    return Chart(
        title=say("Cross-fitted predictions"),
        caption=say(
            "Leaves hold at least {rows} rows. A forest's raw predictions spread out even when the effect is the same "
            "for all.",
            rows=forest.leaf_size,
        ),
        x_label=effect_axis(outcome.reader_units),
        y_label=say("Rows"),
        series=[
            series(edges, forest.raw_counts, say("Raw"), style="bars", colour=GREY),
            series(edges, forest.shrunk_counts, say("Shrunk"), style="bars", colour=0),
        ],
    )


def _quartiles(forest: ForestSummary, outcome: Outcome) -> Intervals:
    scale = outcome.reader_scale
    rows = []
    for quartile in forest.quartiles:
        rows.append(interval(f"{quartile.name}: AIPW", quartile.doubly_robust, scale))
        label = say("{group}: difference in means", group=quartile.name)
        rows.append(interval(label, quartile.difference_in_means, scale, GREY, hollow=True))
    return Intervals(
        title=say("Effects by quartile of predicted effect"),
        x_label=effect_axis(outcome.reader_units),
        rows=rows,
        marks=[Mark(at=0), Mark(at=scale * forest.average, label=say("Average"))],
    )
