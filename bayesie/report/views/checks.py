"""The numbers behind checks of balance, comparability and fit."""

from bayesie.designs.observables.matching import MatchedBalance
from bayesie.designs.shared.balance import Balance
from bayesie.designs.surrogate.comparability import SampleComparison
from bayesie.effect.messages import say, together, translated
from bayesie.effect.units import Outcome
from bayesie.effect.wording import bare_p, number, span
from bayesie.inference.predictive import PredictiveFit
from bayesie.report.exhibits import Interval, Intervals, Mark, Section, Table
from bayesie.report.labels import capitalised, prior_label
from bayesie.report.views.marks import GREY
from bayesie.report.views.registry import untitled, view

MOST_DRAWN = 15  # covariates


@view.register
def _balance(result: Balance, outcome: Outcome) -> list[Section]:
    rows = [
        [
            covariate.name,
            number(covariate.control, covariate.sd / 5),
            number(covariate.treated, covariate.sd / 5),
            number(covariate.gap, 0.1),
            bare_p(covariate.p),
        ]
        for covariate in result.covariates
    ]
    headings = [say("Covariate"), say("Control"), say("Treated"), say("Gap in SDs"), "p"]
    return untitled(Table(title=say("Balance"), columns=headings, rows=rows))


@view.register
def _matched_balance(result: MatchedBalance, outcome: Outcome) -> list[Section]:
    gaps = list(zip(result.covariates, result.before, result.after, strict=True))
    points = []
    for name, before, after in sorted(gaps, key=lambda gap: -abs(gap[1]))[:MOST_DRAWN]:
        label = say("{covariate}: before", covariate=name)
        points.append(Interval(label=label, estimate=before, lower=before, upper=before, colour=GREY, hollow=True))
        label = say("{covariate}: after", covariate=name)
        points.append(Interval(label=label, estimate=after, lower=after, upper=after))
    figure = Intervals(
        title=say("Balance before and after matching"),
        caption=say("The covariates that differed most, up to {most}.", most=MOST_DRAWN),
        x_label=say("Treated less control, in SDs"),
        rows=points,
        marks=[Mark(at=0)],
    )
    table = Table(
        title=say("Balance"),
        columns=[say("Covariate"), say("Gap before, in SDs"), say("After")],
        rows=[[name, number(before, 0.1), number(after, 0.1)] for name, before, after in gaps],
    )
    return untitled(figure, table)


@view.register
def _samples(result: SampleComparison, outcome: Outcome) -> list[Section]:
    rows = [
        [
            variable.name,
            number(variable.experiment, variable.sd / 5),
            number(variable.observational, variable.sd / 5),
            number(variable.gap, 0.1),
        ]
        for variable in result.variables
    ]
    headings = ["", say("Experiment"), say("Observational"), say("Gap in SDs")]
    return untitled(Table(title=say("The two samples"), columns=headings, rows=rows))


@view.register
def _predictive_fit(result: PredictiveFit, outcome: Outcome) -> list[Section]:
    fits = {"fits": say("fits"), "close": say("close"), "misfits": say("misfits")}
    rows = [
        [
            capitalised(translated(feature.name)),
            number(feature.observed, 3 * feature.matters),
            span(feature.from_prior, 3 * feature.matters) if feature.from_prior else "–",
            span(feature.from_posterior, 3 * feature.matters),
            fits[feature.fit],
        ]
        for feature in result.features
    ]
    caption = [say("The central 95% of simulated trials. “Close” is outside their 99%, but by too little to matter.")]
    if result.prior:
        caption.append(say("The prior is that of '{group}'.", group=prior_label(result.prior)))
    headings = ["", say("Observed"), say("From the prior"), say("From the posterior"), ""]
    return untitled(Table(title=say("Predictive checks"), columns=headings, rows=rows, caption=together(caption)))
