"""Which surrogates do the work."""

from bayesie.designs.surrogate.contributions import Contributions
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Exhibit, Intervals, Mark, Section, Table
from bayesie.report.labels import effect_axis
from bayesie.report.views.marks import interval
from bayesie.report.views.registry import view


@view.register
def _(result: Contributions, outcome: Outcome) -> list[Section]:
    rows = [
        [name, part.in_words(outcome), result.without[name].in_words(outcome)] for name, part in result.parts.items()
    ]
    table = Table(
        title=say("Each surrogate's part in the linear index"),
        columns=[say("Surrogate"), say("Its part"), say("The prediction without it")],
        rows=[*rows, [say("All together"), result.whole.in_words(outcome), "–"]],
        caption=say(
            "A part is the effect on the surrogate, times its slope given the others. Without a surrogate, those that "
            "move with it take over some of its part. 95% intervals."
        ),
    )
    growing = Intervals(
        title=say("The prediction as later surrogates are added"),
        caption=say("If it still moves with the last of them, later ones might move it further. 95% intervals."),
        x_label=effect_axis(outcome.reader_units),
        rows=[
            interval(say("up to {surrogate}", surrogate=label), summary, outcome.reader_scale)
            for label, summary in result.up_to.items()
        ],
        marks=[Mark(at=0)],
    )
    exhibits: list[Exhibit] = [table, growing] if len(result.up_to) > 1 else [table]
    return [Section(title=say("Which surrogates do the work"), exhibits=exhibits)]
