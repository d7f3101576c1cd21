"""What to check in a difference in differences."""

import math
from collections.abc import Sequence

import numpy as np

from bayesie.data.panel import Panel
from bayesie.designs.did.cells import Aggregate, Cell
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check
from bayesie.effect.likelihood import two_sided_p
from bayesie.effect.messages import say, say_counted, term, together
from bayesie.effect.wording import p_value


def placebo_check(estimate: float, placebos: Floats, noisier: float) -> Check:
    p = (1 + (np.abs(placebos) >= abs(estimate)).sum()) / (1 + len(placebos))
    sentences = [
        say(
            "With so few treated, clustered errors are too small. The interval comes from {placebos:,} placebos among "
            "the never treated.",
            placebos=len(placebos),
        )
    ]
    if noisier > 1:
        sentences.append(say("It is widened, as the treated are {ratio:.1f} times as noisy.", ratio=math.sqrt(noisier)))
    sentences.append(say("By rank, {p}.", p=p_value(p)))
    return Check(name=term("placebo inference"), status="note", message=together(sentences), values={"p": p})


def panel_check(panel: Panel, after: Sequence[Cell]) -> Check:
    units, periods = panel.y.shape
    used = np.any([cell.members for cell in after], axis=0)
    unused = int(((panel.start < periods) & ~used).sum())
    gaps = int(np.isnan(panel.y).sum())
    treated_rows = used[:, None] & (np.arange(periods) >= panel.start[:, None]) & ~np.isnan(panel.y)
    late = int(treated_rows.sum()) - sum(int(cell.members.sum()) for cell in after)
    sentences = [
        say(
            "{units:,} units over {periods} periods; the effect is on {used:,} of them.",
            units=units,
            periods=periods,
            used=used.sum(),
        )
    ]
    if unused:
        sentences.append(
            say("{units:,} more were treated, but lack the period before adoption or any comparison.", units=unused)
        )
    if late:
        sentences.append(
            say_counted(
                "{n:,} treated row had fewer than two untreated clusters to compare with, and is left out.",
                "{n:,} treated rows had fewer than two untreated clusters to compare with, and are left out.",
                late,
            )
        )
    if gaps:
        sentences.append(
            say_counted(
                "The panel has {n:,} gap: each change uses the units seen in both its periods.",
                "The panel has {n:,} gaps: each change uses the units seen in both its periods.",
                gaps,
            )
        )
    return Check(
        name=term("panel"),
        status="note" if unused or gaps or late else "ok",
        message=together(sentences),
        values={"gaps": gaps, "unused": unused},
    )


def overlap_check(after: Sequence[Cell]) -> Check:
    unweighted = {cell.cohort for cell in after if cell.adjusted and not cell.adjusted.weighted}
    if not unweighted:
        return Check(name=term("overlap"), status="ok", message=say("Every treated unit has comparison units like it."))
    message = say_counted(
        "In {n} cohort, some units have no comparison units like them. Its effect rests on a straight line "
        "beyond the data.",
        "In {n} cohorts, some units have no comparison units like them. Their effects rest on a straight line "
        "beyond the data.",
        len(unweighted),
    )
    return Check(name=term("overlap"), status="warning", message=message, values={"cohorts": len(unweighted)})


def trends_check(before: Aggregate | None) -> Check:
    name = term("parallel trends")
    if before is None or not before.errors.any() or before.df < 1:
        return Check(name=name, status="note", message=say("There are too few earlier periods to test them."))
    p = two_sided_p(before.value / math.sqrt(before.errors @ before.errors), before.df)
    message = say(
        "Averaged over the periods before adoption, treated and comparison units {verdict} ({p}).",
        verdict=say("were already diverging") if p < 0.05 else say("showed no clear divergence"),
        p=p_value(p),
    )
    return Check(name=name, status="warning" if p < 0.05 else "ok", message=message, values={"p": p})
