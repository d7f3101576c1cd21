"""Would others agree? Conflict, worth, other versions of each prior, and the sceptic."""

import math
from collections.abc import Collection, Sequence

from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.effect.wording import bare_p, chance, number, span, whole
from bayesie.elicitation.fitting import FAMILIES
from bayesie.elicitation.refits import MAX_REFITS
from bayesie.evaluation.agreement import Agreement, PriorAgreement, Sceptic
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.labels import prior_label
from bayesie.report.verdicts import chance_range
from bayesie.report.views.curves import OTHERS
from bayesie.report.views.registry import view


@view.register
def _(result: Agreement, outcome: Outcome) -> list[Section]:
    exhibits: list[Exhibit] = []
    if any(prior.own_thresholds for prior in result.priors):
        exhibits.append(_own_thresholds(result.priors, outcome))
    if len(result.priors) > 1:
        exhibits.append(_best_predictor(result.priors))
    if result.priors:
        exhibits += [_against_the_data(result.priors), _other_versions(result)]
    if any(prior.respondents for prior in result.priors):
        exhibits.append(_respondents(result.priors, outcome))
    if result.sceptic:
        exhibits.append(Text(text=_sceptic(result.sceptic, result.has_threshold, outcome)))
    return [Section(title=say(OTHERS), exhibits=exhibits)]


def _chances(chances: Collection[float]) -> str:
    return chance_range(chances) if chances else "–"


def _own_thresholds(priors: Sequence[PriorAgreement], outcome: Outcome) -> Table:
    rows = [
        [
            prior_label(prior.prior),
            whole(thresholds.answers),
            number(thresholds.median * outcome.reader_scale),
            chance(thresholds.chance_at_median),
            chance(thresholds.mean_chance),
        ]
        for prior in priors
        if (thresholds := prior.own_thresholds)
    ]
    caption = ""
    if outcome.better == "lower":
        caption = say("Lower is better, so each answer is read as a fall, with or without its minus sign.")
    return Table(
        title=say("By the respondents' own thresholds"),
        columns=[
            say("Group"),
            say("Answers"),
            say("Median threshold"),
            say("Chance of clearing it"),
            say("Average over each one's threshold"),
        ],
        rows=rows,
        caption=caption,
    )


def _best_predictor(priors: Sequence[PriorAgreement]) -> Text:
    best, second, *_ = sorted(priors, key=lambda prior: -prior.log_score)
    odds = math.exp(min(best.log_score - second.log_score, 50))
    text = say(
        "The prior '{prior}' predicted the result best, {margin}: the result was {odds} times as likely under it as "
        "under the next best.",
        prior=prior_label(best.prior),
        margin=say("though only just") if odds < 3 else say("and clearly"),
        odds=number(odds, odds) if odds < 1000 else say("over {odds:,}", odds=1000),
    )
    return Text(text=text)


def _against_the_data(priors: Sequence[PriorAgreement]) -> Table:
    best = max(prior.log_score for prior in priors)
    rows = [
        [
            prior_label(prior.prior),
            "–" if prior.conflict_p is None else bare_p(prior.conflict_p),
            say("yes") if prior.conflict else say("no"),
            "–" if prior.participants is None else number(prior.participants, max(prior.participants, 10)),
            number(math.exp(prior.log_score - best), 0.1),
        ]
        for prior in priors
    ]
    return Table(
        title=say("Each prior against the data"),
        columns=[
            say("Prior"),
            say("Tail probability"),
            say("Conflict"),
            say("Worth, in participants"),
            say("Likelihood, relative to the best"),
        ],
        rows=rows,
        caption=say(
            "The tail probability is the chance, under the prior, of a result this far out. Below 0.05 is a conflict."
        ),
    )


def _other_versions(agreement: Agreement) -> Table:
    rows = [
        [
            prior_label(prior.prior),
            chance(prior.robust_chance),
            *(chance(prior.family_chances[family]) if prior.family_chances else "–" for family in FAMILIES),
            _chances(prior.chances_leaving_one_out),
            _chances([respondent.chance for respondent in prior.respondents]),
        ]
        for prior in agreement.priors
    ]
    return Table(
        title=say("Chance that {goal}, under other versions of each prior", goal=_goal(agreement.has_threshold)),
        columns=[
            say("Prior"),
            say("Robust"),
            say("Normal"),
            say("Skew-normal"),
            say("Mixture"),
            say("Leaving one out"),
            say("Each one alone"),
        ],
        rows=rows,
        caption=say(
            "A robust prior gives a fifth of its weight to a very wide curve. Respondents are refitted one by one in "
            "groups of up to {most}.",
            most=MAX_REFITS,
        ),
    )


def _respondents(priors: Sequence[PriorAgreement], outcome: Outcome) -> Table:
    scale = outcome.reader_scale
    rows = []
    for prior in priors:
        for respondent in prior.respondents:
            posterior = respondent.posterior
            rows.append(
                [
                    f"{prior_label(prior.prior)}: {respondent.number}",
                    number(scale * posterior.estimate, scale * posterior.sd),
                    span((scale * posterior.lower, scale * posterior.upper), scale * posterior.sd),
                    chance(respondent.chance),
                    "–" if respondent.chance_without is None else chance(respondent.chance_without),
                ]
            )
    return Table(
        title=say("Each respondent's own posterior"),
        columns=[
            say("Respondent"),
            say("Own posterior"),
            say("95% interval"),
            say("Own chance"),
            say("Group's chance without them"),
        ],
        rows=rows,
    )


def _goal(has_threshold: bool) -> str:
    return say("the effect clears the threshold") if has_threshold else say("the effect is a benefit")


def _sceptic(sceptic: Sceptic, has_threshold: bool, outcome: Outcome) -> str:
    even_odds = sceptic.level == 0.5
    if sceptic.reach is None:
        return say(
            "Nobody whose prior is centred on no effect, however open-minded, ends up {convinced} that {goal}.",
            convinced=say("thinking it more likely than not") if even_odds else say("95% sure"),
            goal=_goal(has_threshold),
        )
    reach = sceptic.reach * outcome.reader_scale
    return say(
        "The most sceptical prior under which it is still {likely} that {goal} is centred on zero, with 95% of its "
        "weight within ±{reach}.",
        likely=say("more likely than not") if even_odds else say("95% likely"),
        goal=_goal(has_threshold),
        reach=outcome.with_units(number(reach, reach)),
    )
