"""Surrogates' predictions against the trial's own long-term estimates."""

from bayesie.designs.surrogate.backtest import BacktestWaves, Wave
from bayesie.designs.surrogate.verdict import VERDICT_WORDS
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Intervals, Mark, Section, Table, Text
from bayesie.report.labels import effect_axis
from bayesie.report.views.marks import GREY, interval
from bayesie.report.views.registry import view


@view.register
def _(result: BacktestWaves, outcome: Outcome) -> list[Section]:
    table = Table(
        title=say("Backtests"),
        columns=[say("Outcome"), say("Surrogates"), say("Index"), say("Experimental less index"), ""],
        rows=[
            [
                wave.column,
                prediction.surrogates,
                prediction.by_index.in_words(wave.outcome),
                prediction.gap.size.in_words(wave.outcome),
                say(VERDICT_WORDS[prediction.gap.verdict]),
            ]
            for wave in result.waves
            for prediction in wave.predictions
        ],
        caption=say("A surrogate does the work if the gap closes when it is added, or opens without it."),
    )
    verdict = Text(text=together([result.failure or "", result.in_words()]), alert=not result.is_reassuring)
    figures = [_figure(wave, result.cross_fitted) for wave in result.waves]
    return [Section(title=say("Backtest"), exhibits=[verdict, *figures, table])]


def _figure(wave: Wave, cross_fitted: bool) -> Intervals:
    scale = wave.outcome.reader_scale
    rows = [interval(say("Experimental"), wave.experimental, scale, GREY)]
    for prediction in wave.predictions:
        rows.append(interval(say("Index: {surrogates}", surrogates=prediction.surrogates), prediction.by_index, scale))
        rows.append(
            interval(say("Score: {surrogates}", surrogates=prediction.surrogates), prediction.by_score, scale, 1)
        )
    if cross_fitted:
        caption = say("The outcome was hidden, and predicted by cross-fitting. 95% intervals.")
    else:
        caption = say("The outcome was hidden, and predicted from the other sample. 95% intervals.")
    return Intervals(
        title=say("Backtest on {wave}", wave=wave.column),
        caption=caption,
        x_label=effect_axis(wave.outcome.reader_units),
        rows=rows,
        marks=[Mark(at=0), Mark(at=rows[0].estimate, label=say("Experimental"))],
    )
