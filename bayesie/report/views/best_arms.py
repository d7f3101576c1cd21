"""Which arm is best for whom."""

from bayesie.designs.heterogeneity.best_arms import ArmsForWhom
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number, percent
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.views.groups import covariate_map
from bayesie.report.views.registry import view


@view.register
def _(result: ArmsForWhom, outcome: Outcome) -> list[Section]:
    sentences = [for_whom(result)]
    if result.gain:
        sentences.append(
            say(
                "Giving each person their own best option, and not “{arm}” to all, gains {gain} per head.",
                arm=result.best_for_all,
                gain=result.gain.in_words(outcome),
            )
        )
    too_small = [say("too few for a figure")] * len(result.arms)
    table = Table(
        title=say("Each option's effect, by which is predicted to be best"),
        columns=[say("Predicted best"), say("Share of people"), *result.arms],
        rows=[
            [group.arm, percent(group.share), *([effect.in_words(outcome) for effect in group.effects] or too_small)]
            for group in result.groups
        ],
        caption=say("Predictions are held out, and leave costs aside. 95% intervals."),
    )
    exhibits: list[Exhibit] = [Text(text=together(sentences)), table]
    if result.covariates:
        groups = [group.arm for group in result.groups if group.effects]
        exhibits.append(covariate_map(result.covariates, groups, say("Covariates by best option")))
    return [Section(title=say("Which option for whom"), exhibits=exhibits)]


def for_whom(result: ArmsForWhom) -> str:
    """The verdict, and for each group the covariate that marks it out most."""
    sentences = [result.verdict]
    groups = [group for group in result.groups if group.effects]
    for place, group in enumerate(groups if result.differs and result.covariates else []):
        mark = max(
            result.covariates, key=lambda covariate: abs(covariate.by_group[place] - covariate.mean) / covariate.sd
        )
        sentences.append(
            say(
                "“{arm}” looks best for {share:.0%}, whose mean “{covariate}” is {theirs}, against {overall} for all.",
                arm=group.arm,
                share=group.share,
                covariate=mark.name,
                theirs=number(mark.by_group[place], mark.sd),
                overall=number(mark.mean, mark.sd),
            )
        )
    return together(sentences)
