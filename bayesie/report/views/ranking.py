"""Which arm does most."""

from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import chance
from bayesie.evaluation.ranking import ArmRanking
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.labels import prior_label
from bayesie.report.views.registry import view


@view.register
def _(result: ArmRanking, outcome: Outcome) -> list[Section]:
    title = say("Which arm does most")
    if not result.arms:
        text = together([say("The arms cannot be ranked."), result.refusal or ""])
        return [Section(title=title, exhibits=[Text(text=text, alert=True)])]
    table = Table(
        title=say("Chance that each arm has the best effect"),
        columns=[say("Arm"), say("Effect (95% interval)"), *map(prior_label, result.arms[0].prob_best)],
        rows=[[arm.label, arm.effect.in_words(outcome), *map(chance, arm.prob_best.values())] for arm in result.arms],
        caption=say(
            "The arms share a control group, so their errors are correlated, and that is counted. Costs are not "
            "counted here."
        ),
    )
    exhibits: list[Exhibit] = [table]
    if result.uneven_losses:
        text = say("The arms lost different shares, which may be why they differ. See the bounds on their differences.")
        exhibits.insert(0, Text(text=text, alert=True))
    return [Section(title=title, exhibits=exhibits)]
