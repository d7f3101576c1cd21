"""A causal graph."""

from bayesie.designs.graphs.dag import GraphLayout
from bayesie.designs.graphs.direct import DirectEffectSets
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Diagram, Node, Section, Table
from bayesie.report.views.marks import GREY
from bayesie.report.views.registry import view


@view.register
def _layout(result: GraphLayout, outcome: Outcome) -> list[Section]:
    diagram = Diagram(
        title=say("The causal graph"),
        caption=say("Dashed boxes are unobserved."),
        nodes=[
            Node(label=node.name, x=node.place, y=node.depth, colour=0 if node.marked else GREY, dashed=node.unobserved)
            for node in result.nodes
        ],
        arrows=[(start, end, "") for start, end in result.edges],
    )
    return [Section(title=say("Assumed causes"), exhibits=[diagram])]


@view.register
def _direct(result: DirectEffectSets, outcome: Outcome) -> list[Section]:
    rows = [
        [together(names, ", ") or "–" for names in (one.mediators, one.mediator_outcome_confounders, one.others)]
        for one in result.sets
    ]
    table = Table(
        title=say("What to hold fixed: any one row is enough"),
        columns=[say("Mediators"), say("Confounders of mediator and outcome"), say("Others")],
        rows=rows,
        caption=say("Randomising the treatment does not remove the need for confounders of mediator and outcome."),
    )
    title = say("The direct effect of {treatment} on {outcome}", treatment=result.treatment, outcome=result.outcome)
    return [Section(title=title, exhibits=[table])]
