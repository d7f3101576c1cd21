"""Who benefits, by a causal tree."""

from collections.abc import Sequence

from bayesie.designs.heterogeneity.tree import Leaf, Split, TreeSummary
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number, whole
from bayesie.report.exhibits import Diagram, Exhibit, Intervals, Mark, Node, Section, Table, Text
from bayesie.report.labels import effect_axis
from bayesie.report.views.groups import covariate_map, gaps_table
from bayesie.report.views.marks import GREY, interval
from bayesie.report.views.registry import view


@view.register
def _(result: TreeSummary, outcome: Outcome) -> list[Section]:
    exhibits: list[Exhibit] = [Text(text=result.verdict)]
    if result.root:
        exhibits += [
            _diagram(result.root, result.leaves, outcome),
            _effects(result.leaves, outcome),
            _table(result.leaves, outcome),
            gaps_table(result.comparison, outcome.reader_scale),
            covariate_map(result.comparison.covariates, result.comparison.groups, say("Covariates by leaf")),
        ]
    return [Section(title=say("Who benefits, by a tree"), exhibits=exhibits)]


def _diagram(root: Split, leaves: Sequence[Leaf], outcome: Outcome) -> Diagram:
    scale = outcome.reader_scale
    nodes: list[Node] = []
    arrows: list[tuple[int, int, str]] = []

    def place(branch: Split | int, depth: int) -> int:
        if isinstance(branch, int):
            leaf = leaves[branch]
            effect = number(scale * leaf.honest.estimate, scale * (leaf.honest.upper - leaf.honest.estimate))
            nodes.append(Node(label=f"{leaf.name}\n{effect}\nn = {whole(leaf.n)}", x=branch + 1, y=depth, colour=0))
        else:
            left, right = (place(child, depth + 1) for child in branch.children)
            arrows.extend([(len(nodes), left, branch.answers[0]), (len(nodes), right, branch.answers[1])])
            nodes.append(Node(label=branch.covariate, x=(nodes[left].x + nodes[right].x) / 2, y=depth))
        return len(nodes) - 1

    place(root, 0)
    caption = together([say("Honest estimates."), f"{effect_axis(outcome.reader_units)}."])
    return Diagram(title=say("The causal tree"), caption=caption, nodes=nodes, arrows=arrows)


def _effects(leaves: Sequence[Leaf], outcome: Outcome) -> Intervals:
    scale = outcome.reader_scale
    rows = []
    for leaf in leaves:
        rows.append(interval(say("{leaf}: splitting", leaf=leaf.name), leaf.splitting, scale, GREY, hollow=True))
        rows.append(interval(say("{leaf}: honest", leaf=leaf.name), leaf.honest, scale))
    return Intervals(
        title=say("Effects by leaf"),
        caption=say("The splitting half chose the leaves, so it exaggerates their differences. Trust the honest half."),
        x_label=effect_axis(outcome.reader_units),
        rows=rows,
        marks=[Mark(at=0)],
    )


def _table(leaves: Sequence[Leaf], outcome: Outcome) -> Table:
    return Table(
        title=say("Leaves"),
        columns=["", say("Who"), say("Splitting half"), say("Honest half")],
        rows=[
            [leaf.name, leaf.rule, leaf.splitting.in_words(outcome), leaf.honest.in_words(outcome)] for leaf in leaves
        ],
    )
