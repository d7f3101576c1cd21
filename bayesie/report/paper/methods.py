"""A paragraph of methods that names only what this study used, and its references."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesie.effect.messages import say, term, together
from bayesie.elicitation.summary import ElicitedBeliefs
from bayesie.evaluation.record import Record
from bayesie.report.views.analysis import AnalysisView

_REFERENCES = {
    "Anderson (2008)": "Multiple inference and gender differences in the effects of early intervention. Journal of the "
    "American Statistical Association 103(484).",
    "Hartung & Knapp (2001)": "On tests of the overall treatment effect in meta-analysis with normally distributed "
    "responses. Statistics in Medicine 20(12).",
    "Iacovone, McKenzie & Meager (2025)": "Bayesian impact evaluation with informative priors. Econometrica 93(5).",
    "Lee (2009)": "Training, wages, and sample selection: estimating sharp bounds on treatment effects. Review of "
    "Economic Studies 76(3).",
    "Stone (1961)": "The opinion pool. Annals of Mathematical Statistics 32(4).",
    "Young (2019)": "Channeling Fisher: randomization tests and the statistical insignificance of seemingly "
    "significant experimental results. Quarterly Journal of Economics 134(2).",
}
_SENTENCES = {
    "Iacovone, McKenzie & Meager (2025)": term(
        "Following {source}, we update each prior with the data, and report the posterior beside the frequentist "
        "estimate."
    ),
    "Stone (1961)": term(
        "Respondents placed beans in bins. We average their histograms within each group, as in {source}, and "
        "fit a curve."
    ),
    "Young (2019)": term("Randomisation p-values are studentised, as in {source}."),
    "Anderson (2008)": term("Sharpened q-values follow {source}."),
    "Lee (2009)": term("Bounds for those who were lost follow {source}."),
    "Hartung & Knapp (2001)": term("The effect over sites like these has the interval of {source}."),
}


class Methods(NamedTuple):
    paragraph: str
    references: list[str]


def methods(record: Record, views: Sequence[AnalysisView]) -> Methods:
    sources = list(_sources(views))
    estimates = dict.fromkeys(view.analysis.method for view in views)
    sentences = [say("Estimates: {methods}.", methods=together(estimates, "; "))] if 0 < len(estimates) <= 3 else []
    if len(estimates) > 3:
        sentences.append(say("The notes to each table give the specifications."))
    sentences += [say(_SENTENCES[source], source=source) for source in sources]
    if record.locked:
        sentences.append(
            say(
                "Priors were locked on {date}, with the fingerprint {fingerprint}.",
                date=record.locked[0],
                fingerprint=record.locked[1],
            )
        )
    if record.not_locked:
        sentences.append(say("Some priors were not locked."))
    if record.money:
        sentences.append(say("The chance that it pays is that of discounted benefits exceeding costs."))
    version = together(["bayesie", record.versions.get("bayesie", "")])
    sentences.append(say("We used {software}, with the seed {seed}.", software=version, seed=record.seed))
    return Methods(together(sentences), [f"{source}. {_REFERENCES[source]}" for source in sorted(sources)])


def _sources(views: Sequence[AnalysisView]) -> Iterator[str]:
    analyses = [view.analysis for view in views]
    yield "Iacovone, McKenzie & Meager (2025)"
    if any(isinstance(result, ElicitedBeliefs) for analysis in analyses for result in analysis.results):
        yield "Stone (1961)"
    if any(analysis.p_randomisation is not None for analysis in analyses):
        yield "Young (2019)"
    if any(analysis.q_value is not None for analysis in analyses):
        yield "Anderson (2008)"
    if any(analysis.bounds for analysis in analyses):
        yield "Lee (2009)"
    if any(analysis.target.design == "at_scale" for analysis in analyses):
        yield "Hartung & Knapp (2001)"
