"""[plan]: the size and worth of a trial, before the first or after it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesie.decision.planning import Plan, plan
from bayesie.effect.exhibits import Chart, Exhibit, Mark, Panels, Section, Table, Text, series
from bayesie.effect.priors import Prior
from bayesie.effect.wording import chance, number
from bayesie.errors import InputError, suggestion
from bayesie.inference.posterior import Posterior
from bayesie.study.inputs import Inputs
from bayesie.study.outcome import OutcomeSettings, PlanSettings, money
from bayesie.study.record import FLAT
from bayesie.study.schema import Study
from bayesie.study.views import shown
from bayesie.tables.cells import key


def planned_outcome(study: Study, candidates: list[OutcomeSettings]) -> OutcomeSettings:
    wanted = study.plan and study.plan.outcome
    for outcome in candidates:
        if not wanted or key(outcome.name) == key(wanted):
            return outcome
    hint = (
        suggestion(wanted, [outcome.name for outcome in candidates]) if candidates else "Add `beans` or `literature`."
    )
    raise InputError(f"Planning needs a prior{f' for {wanted!r}' if wanted else ''}, and there is none. {hint}")


def plans(
    study: Study, outcome: OutcomeSettings, beliefs: Mapping[str, Prior | Posterior], threshold: float | str | None
) -> dict[str, Plan]:
    settings = study.plan or PlanSettings()
    arguments: dict[str, Any] = settings.model_dump(exclude={"outcome"}, exclude_none=True)
    arguments |= {"better": outcome.better, "units": outcome.transform or outcome.units or ""}
    if study.decision and study.decision.participants and outcome.value_per_unit is not None:
        arguments |= study.decision.arguments()
        arguments |= {"value_per_unit": money(outcome.value_per_unit), "participants": study.decision.participants}
    elif settings.trial_cost_per_person or settings.trial_fixed_cost:
        raise InputError(
            f"To weigh a trial's cost, '{outcome.name}' needs a `value_per_unit`, and [decision] needs `cost` "
            "and `participants`."
        )
    else:
        arguments["threshold"] = threshold
    try:
        return {name: plan(belief, **arguments) for name, belief in beliefs.items()}
    except InputError as error:
        raise InputError(f"[plan], for '{outcome.name}': {error}") from None


def before_the_trial(inputs: Inputs) -> Section:
    study = inputs.study
    if study.plan is None:
        raise InputError("The study file has no [plan]. Add one with control_mean (0/1 outcomes) or control_sd.")
    outcome = planned_outcome(study, [one for one in study.outcome if key(one.name) in inputs.priors])
    found = plans(study, outcome, inputs.priors[key(outcome.name)], outcome.threshold)
    return section(f"Planning a trial: {outcome.label or outcome.name}", found, study)


def _money(amount: float) -> str:
    return number(amount, max(abs(amount) / 10, 10))


def section(title: str, found: Mapping[str, Plan], study: Study) -> Section:
    first = next(iter(found.values()))
    currency = f"{study.decision.currency} ".lstrip() if study.decision else ""
    scale, units = first.outcome.reader_scale, first.outcome.reader_units
    texts: list[Exhibit] = []
    tables: list[Exhibit] = []
    for name, one in found.items():
        text = f"{shown(name)}: deciding now has a {chance(one.prob_wrong_without_trial)} chance of being wrong."
        if one.best_size == 0:
            text += " No trial of these sizes repays its cost."
        elif one.best_size:
            gain = one.table.loc[one.best_size, "net_value"]
            edge = " That is the largest size tried." if one.best_size == one.table.index.max() else ""
            text += f" The best size is {one.best_size:,}, worth {currency}{_money(gain)} more than it costs.{edge}"
        texts.append(Text(text=text))
        rows = [
            [
                f"{size:,}" + " (best)" * (size == one.best_size),
                *(chance(row[column]) for column in ("power", "assurance")),
                number(row["posterior_width"] * scale, row["posterior_width"] * scale),
                chance(row["prob_wrong_decision"]),
                *(_money(row[c]) for c in ("evsi", "trial_cost", "net_value") if c in row),
            ]
            for size, row in one.table.iterrows()
        ]
        columns = [
            "Size",
            "Power",
            "Assurance",
            "Interval width",
            "Wrong decision",
            "Value of trial",
            "Its cost",
            "Net value",
        ]
        caption = (
            f"Power is for an effect of {number(one.effect * scale)} {units}".rstrip()
            + ", at the 5% level. Assurance is the chance of a significant benefit, over all the effects thought "
            "possible."
        )
        tables.append(Table(title=shown(name), columns=columns[: len(rows[0])], rows=rows, caption=caption))
    return Section(title=title, exhibits=[*texts, _figure(found, currency.strip()), *tables])


def _figure(found: Mapping[str, Plan], currency: str) -> Panels:
    names = [name for name in found if name != FLAT]
    views = [("assurance", "Assurance", "%", 100), ("prob_wrong_decision", "Wrong decision", "%", 100)]
    views += [("net_value", "Value less cost", currency or "Money", 1)] * any(
        p.best_size is not None for p in found.values()
    )
    charts = []
    for column, title, label, factor in views:
        layers = []
        for name, one in found.items():
            table, colour = one.table.sort_index(), names.index(name) if name in names else -1
            layers.append(series(table.index, factor * table[column], shown(name), colour=colour))
            if column == "net_value" and one.best_size:
                layers.append(
                    series([one.best_size], [np.max(table[column])], "Best size", style="points", colour=colour)
                )
        marks = [Mark(at=0, axis="y")]
        charts.append(Chart(title=title, x_label="Sample size", y_label=label, series=layers, marks=marks, log_x=True))
    return Panels(title="What each size would give", charts=charts)
