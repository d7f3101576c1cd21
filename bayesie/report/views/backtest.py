"""Surrogates' predictions against the trial's own long-term estimates."""

from bayesie.designs.surrogate.backtest import BacktestWaves, Wave
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.effect.wording import p_value, with_aside
from bayesie.report.exhibits import Intervals, Mark, Section, Table, Text
from bayesie.report.labels import effect_axis
from bayesie.report.views.marks import GREY, interval
from bayesie.report.views.registry import view


@view.register
def _(result: BacktestWaves, outcome: Outcome) -> list[Section]:
    passed = say(
        "The backtest passed: no gap is larger than chance would give. The intervals show how large a gap it could "
        "have missed."
    )
    table = Table(
        title=say("Backtests"),
        columns=[say("Outcome"), say("Surrogates"), say("Index"), say("Experimental less index"), ""],
        rows=[
            [
                wave.column,
                prediction.surrogates,
                prediction.by_index.in_words(wave.outcome),
                prediction.gap.in_words(wave.outcome),
                with_aside(say("passes") if prediction.passed else say("fails"), p_value(prediction.p)),
            ]
            for wave in result.waves
            for prediction in wave.predictions
        ],
        caption=say("A surrogate does the work if the gap closes when it is added, or opens without it."),
    )
    verdict = Text(text=result.failure or passed, alert=result.failure is not None)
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
