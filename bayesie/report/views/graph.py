"""A causal graph."""

from bayesie.designs.graphs.dag import GraphLayout
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Diagram, Node, Section
from bayesie.report.views.marks import GREY
from bayesie.report.views.registry import view


@view.register
def _(result: GraphLayout, outcome: Outcome) -> list[Section]:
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
