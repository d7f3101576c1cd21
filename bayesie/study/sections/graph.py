"""[graph]: the causal graph against which covariates are checked."""

from collections.abc import Sequence

from pydantic import Field

from bayesie.designs.graphs.dag import Dag
from bayesie.errors import InputError
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import DesignSection
from bayesie.study.settings import Columns


class Graph(DesignSection):
    """A causal graph over the data's columns. A mediator, a collider or an open back door is refused."""

    edges: str | list[str] = Field(description='Edges such as `["age -> smoking"]`, or dagitty\'s text.')
    unobserved: Columns = Field(default=[], description="Variables that were not measured.")
    direct_effect_of: str | None = Field(
        default=None, description="A treatment. The report lists what its direct effect on each outcome needs."
    )

    def prepare(self, context: Context) -> None:
        context.graph = Dag(self.edges, self.unobserved)

    def analyse(self, context: Context) -> Sequence[object]:
        graph = context.graph
        assert graph is not None
        outcomes = [outcome.source for outcome in context.outcomes if outcome.source in graph]
        if self.direct_effect_of is None:
            return [graph.diagram(outcomes)]
        if not outcomes:
            raise InputError("`direct_effect_of` is about the outcomes, and none is in the graph. Add their arrows.")
        return [graph.diagram(outcomes), *(graph.direct_effect(self.direct_effect_of, name) for name in outcomes)]
