"""A simple split beside the forest's halves."""

from bayesie.designs.heterogeneity.split import SplitComparison
from bayesie.effect.messages import say, say_counted, together
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Intervals, Mark, Section, Table, Text
from bayesie.report.labels import effect_axis
from bayesie.report.views.marks import interval
from bayesie.report.views.registry import view


@view.register
def _(result: SplitComparison, outcome: Outcome) -> list[Section]:
    sentences = [result.verdict]
    if result.blank:
        sentences.append(
            say_counted(
                "{n:,} row is blank in the split, and is left out of both.",
                "{n:,} rows are blank in the split, and are left out of both.",
                result.blank,
            )
        )
    ways = (result.named, result.forest)
    figure = Intervals(
        title=say("Effects in each group"),
        x_label=effect_axis(outcome.reader_units),
        rows=[
            interval(name, effect, outcome.reader_scale, colour)
            for colour, way in enumerate(ways)
            for name, effect in zip(way.names, way.effects, strict=True)
        ],
        marks=[Mark(at=0)],
    )
    rows = [
        [
            say("{first} less {second}", first=way.names[0], second=way.names[1]),
            way.gap.in_words(outcome),
            way.gain.in_words(outcome),
        ]
        for way in ways
    ]
    table = Table(
        title=say("How far each separates effects"),
        columns=["", say("Difference"), say("Gain over a lottery")],
        rows=[*rows, [say("The forest less the split"), "–", result.forest_ahead.in_words(outcome)]],
        caption=say(
            "The gain is per head, from choosing between the two groups and not by lottery. It allows for groups of "
            "unequal size. 95% intervals."
        ),
    )
    title = say("A simple split, by “{split}”", split=result.split)
    return [Section(title=title, exhibits=[Text(text=together(sentences)), figure, table])]
