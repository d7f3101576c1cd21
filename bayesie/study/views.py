"""The figures and tables that every finding gets, whatever its design."""

from collections.abc import Iterable, Mapping

import numpy as np

from bayesie.decision.benefits import chance_beyond
from bayesie.decision.robustness import Robustness, sceptical_prior
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Exhibit, Mark, Panels, Table, Text, series
from bayesie.effect.priors import Flat
from bayesie.effect.units import sign_of
from bayesie.effect.wording import bare_p, chance, number, span
from bayesie.elicitation.priors import ElicitedPrior
from bayesie.elicitation.summary import thresholds_for
from bayesie.inference.posterior import Posterior
from bayesie.study.record import FLAT

DATA_ALONE = "Data alone"
MAX_REFITS = 40  # respondents in a group


def shown(prior: str) -> str:
    return DATA_ALONE if prior == FLAT else prior


def _marks(threshold: float | None, scale: float) -> list[Mark]:
    return [Mark(at=0), *([Mark(at=threshold * scale, label="Threshold")] if threshold is not None else [])]


def densities(evidence: Evidence, posteriors: Mapping[str, Posterior], threshold: float | None) -> Panels:
    scale, likelihood = evidence.outcome.reader_scale, evidence.likelihood
    informed = {name: one for name, one in posteriors.items() if not isinstance(one.prior, Flat)}
    ends = [likelihood.centre - 3 * likelihood.scale, likelihood.centre + 3 * likelihood.scale, threshold or 0.0]
    ends += [end for one in informed.values() for end in (*one.prior.interval(0.98), *one.interval(0.99))]
    charts = []
    for colour, (name, posterior) in enumerate((informed or posteriors).items()):
        x = np.union1d(np.linspace(min(ends), max(ends), 160), np.linspace(*posterior.interval(0.995), 60))
        heights = np.exp(likelihood(x) - likelihood(x).max())
        data = posteriors[FLAT].pdf(x) if FLAT in posteriors else heights / np.trapezoid(heights, x)
        layers = [series(x * scale, data / scale, "Likelihood (data alone)", colour=-1)]
        top = None
        if informed:
            layers.append(series(x * scale, posterior.prior.pdf(x) / scale, "Prior", style="dashed", colour=colour))
            layers.append(series(x * scale, posterior.pdf(x) / scale, "Posterior", colour=colour))
            if posterior.prior.parts.scale.min() < posterior.prior.sd() / 100:  # a spike would flatten the rest
                top = 1.5 * max(data.max(), 0.4 / posterior.sd()) / scale
        marks, label = _marks(threshold, scale), evidence.outcome.axis_label
        charts.append(
            Chart(
                title=shown(name),
                x_label=label,
                y_label="Density",
                series=layers,
                marks=marks,
                y_max=top,
                y_ticks=False,
            )
        )
    return Panels(title="Prior, likelihood and posterior", charts=charts)


def acceptability(
    evidence: Evidence, posteriors: Mapping[str, Posterior], threshold: float | None, better: str
) -> Chart:
    scale = evidence.outcome.reader_scale
    ends = [end for one in posteriors.values() for end in one.interval(0.99)] + [0.0, threshold or 0.0]
    x = np.linspace(min(ends), max(ends), 120)
    names = [name for name in posteriors if name != FLAT]
    curves = [
        series(
            x * scale,
            100 * (one.prob_above(x) if sign_of(better) > 0 else one.cdf(x)),
            shown(name),
            colour=names.index(name) if name in names else -1,
        )
        for name, one in posteriors.items()
    ]
    return Chart(
        title="Chance of clearing other thresholds",
        caption="The acceptability curve: choose your own threshold, and read off the chance that the effect "
        "clears it.",
        x_label=evidence.outcome.axis_label.replace("Effect", "Threshold"),
        y_label="Chance (%)",
        series=curves,
        marks=_marks(threshold, scale),
    )


def own_thresholds(
    evidence: Evidence, priors: Mapping[str, ElicitedPrior], posteriors: Mapping[str, Posterior], better: str
) -> list[Exhibit]:
    rows, outcome = [], evidence.outcome
    for name, prior in priors.items():
        if bars := thresholds_for(prior, outcome, better):
            median = float(np.median(bars))
            average = float(np.mean([chance_beyond(posteriors[name], bar, better) for bar in bars]))
            at_median = chance(chance_beyond(posteriors[name], median, better))
            rows.append([name, f"{len(bars):,}", number(median * outcome.reader_scale), at_median, chance(average)])
    columns = ["Group", "Answers", "Median threshold", "Chance of clearing it", "Average over each one's threshold"]
    caption = "Lower is better, so each answer is read as a fall, with or without its minus sign." * (better == "lower")
    return [Table(title="By the respondents' own thresholds", columns=columns, rows=rows, caption=caption)] * bool(rows)


def agreement(
    evidence: Evidence, checks: Mapping[str, Robustness], threshold: float | None, better: str
) -> list[Exhibit]:
    """Would others agree? Conflict, worth, other versions of each prior, and the sceptic."""
    bar, scale = threshold or 0.0, evidence.outcome.reader_scale
    goal = "clears the threshold" if threshold is not None else "is a benefit"

    def chances(posteriors: Iterable[Posterior]) -> str:
        found = [chance_beyond(one, bar, better) for one in posteriors]
        return " to ".join(dict.fromkeys([chance(min(found)), chance(max(found))])) if found else "–"

    exhibits: list[Exhibit] = []
    if checks:
        best = max(checks, key=lambda name: checks[name].log_score)
        rows, variants, people = [], [], []
        for name, one in checks.items():
            p, worth = one.conflict_p, one.participants
            rows.append(
                [
                    name,
                    "–" if p is None else bare_p(p),
                    "yes" if one.conflict else "no",
                    "–" if worth is None else number(worth, max(worth, 10)),
                    f"{np.exp(one.log_score - checks[best].log_score):.2f}",
                ]
            )
            few = isinstance(one.prior, ElicitedPrior) and len(one.prior.answers) <= MAX_REFITS
            families = [chances([posterior]) for posterior in one.families.values()] or ["–"] * 3
            refits = [chances(one.leave_one_out.values()), chances(one.respondents.values())] if few else ["–"] * 2
            variants.append([name, chances([one.robust]), *families, *refits])
            for i, posterior in one.respondents.items() if few else ():
                spread, without = (posterior.sd() * scale, [one.leave_one_out[i]] if i in one.leave_one_out else [])
                interval = span((np.array(posterior.interval()) * scale), spread)
                people.append(
                    [
                        f"{name} {i}",
                        number(posterior.mean() * scale, spread),
                        interval,
                        chances([posterior]),
                        chances(without),
                    ]
                )
        if len(checks) > 1:
            odds = np.exp(checks[best].log_score - sorted(one.log_score for one in checks.values())[-2])
            margin = "though only just: " if odds < 3 else "and clearly: "
            exhibits.append(
                Text(
                    text=f"The prior '{best}' predicted the result best, {margin}the result was "
                    f"{number(odds, odds) if odds < 1000 else 'over 1,000'} times as likely under it as under "
                    "the next best."
                )
            )
        exhibits.append(
            Table(
                title="Each prior against the data",
                columns=[
                    "Prior",
                    "Tail probability",
                    "Conflict",
                    "Worth, in participants",
                    "Likelihood, relative to the best",
                ],
                rows=rows,
                caption="The tail probability is the chance, under the prior, of a result this far out. Below "
                "0.05 is a conflict.",
            )
        )
        exhibits.append(
            Table(
                title=f"Chance that the effect {goal}, under other versions of each prior",
                columns=["Prior", "Robust", "Normal", "Skew-normal", "Mixture", "Leaving one out", "Each one alone"],
                rows=variants,
                caption="A robust prior gives a fifth of its weight to a very wide curve. Respondents are refitted "
                f"one by one in groups of up to {MAX_REFITS}.",
            )
        )
        if people:
            columns = ["Respondent", "Own posterior", "95% interval", "Own chance", "Group's chance without them"]
            exhibits.append(Table(title="Each respondent's own posterior", columns=columns, rows=people))
    return exhibits if sign_of(better) * bar < 0 else [*exhibits, Text(text=_sceptic(evidence, bar, better, goal))]


def _sceptic(evidence: Evidence, bar: float, better: str, goal: str) -> str:
    level = 0.5 if sign_of(better) * bar > 0 else 0.95
    odds = "more likely than not" if level == 0.5 else "95% sure"
    prior = sceptical_prior(evidence, bar, better=better, level=level)
    if prior is None:
        return (
            "Nobody whose prior is centred on no effect, however open-minded, ends up "
            f"{odds.replace('more', 'thinking it more')} that the effect {goal}."
        )
    reach = prior.interval()[1] * evidence.outcome.reader_scale
    return (
        f"The most sceptical prior under which it is still {odds} that the effect {goal} is centred on zero, "
        f"with 95% of its weight within ±{number(reach, reach)} {evidence.outcome.reader_units}".rstrip()
        + "."
    )
