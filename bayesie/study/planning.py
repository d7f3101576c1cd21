"""[plan]: the size and worth of a trial, before the first or after it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesie.data.cells import entry_for, key
from bayesie.decision.planning import Plan, plan
from bayesie.decision.total_benefit import PLANNING_CORRELATION
from bayesie.effect.exhibits import Chart, Exhibit, Mark, Panels, Section, Table, Text, series
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.wording import chance, number
from bayesie.errors import InputError, listed, suggestion
from bayesie.study.inputs import Inputs
from bayesie.study.money import Valued, by_prior, lifetime_value, programmes
from bayesie.study.outcome import DecisionSettings, OutcomeSettings, PlanSettings, Uncertain, mean_of
from bayesie.study.record import FLAT
from bayesie.study.schema import Study
from bayesie.study.sections.base import Context, Finding
from bayesie.study.views import shown

BY_OUTCOME = ("control_mean", "control_sd", "baseline")


def counts_money(study: Study) -> bool:
    """Whether a trial can be valued. If it cannot, and has a cost to weigh, the study is refused."""
    valued = bool(study.decision and study.decision.participants)
    if not valued and study.plan and (study.plan.trial_cost_per_person or study.plan.trial_fixed_cost):
        raise InputError(
            "[plan] gives the trial a cost. To weigh it, an outcome needs a `value_per_unit`, and [decision] needs "
            "`cost` and `participants`. Add those, or remove the trial's cost."
        )
    return valued


def _planned(settings: PlanSettings, candidates: Sequence[OutcomeSettings]) -> OutcomeSettings:
    wanted = settings.outcome
    for outcome in candidates:
        if not wanted or key(outcome.name) == key(wanted):
            return outcome
    hint = (
        suggestion(wanted, [outcome.name for outcome in candidates]) if candidates else "Add `beans` or `literature`."
    )
    raise InputError(f"Planning needs a prior{f' for {wanted!r}' if wanted else ''}, and there is none. {hint}")


def _arm(study: Study, settings: PlanSettings) -> str | None:
    wanted = [*study.elicitation.arms, *study.arms] if settings.arm is None else [settings.arm]
    return next((arm for arm in study.arms if key(arm) == key(str(wanted[0]))), None)


def _units(outcome: OutcomeSettings) -> str:
    return "log" if outcome.transform == "ratio" else outcome.transform or outcome.units or ""


def _referred(priors: Mapping[str, Prior], outcome: OutcomeSettings) -> dict[str, Prior]:
    """With the study file's references, where a prior has none of its own."""
    referred = dict(priors)
    for group, prior in priors.items():
        if isinstance(prior, Curve):
            absent = {field: value for field, value in outcome.references.items() if not getattr(prior, field)}
            referred[group] = replace(prior, **absent) if absent else prior
    return referred


def _about_takers(settings: PlanSettings, decision: DecisionSettings) -> dict[str, float]:
    """With `take_up` the prior is about those who take part, so the plan counts them, and their cost."""
    if decision.cost_per == "taking_part" and "take_up" not in settings.model_fields_set:
        raise InputError(
            'With cost_per = "taking_part", [plan] needs `take_up`, and priors about those who take part. If the '
            'priors are about the offer, plan with the cost for each person offered, and cost_per = "offered".'
        )
    takers = settings.take_up if decision.cost_per else 1.0
    return {"cost_factor": 1 / takers if decision.cost_per == "offered" else 1.0, "participant_share": takers}


def before_the_trial(inputs: Inputs) -> Section:
    study, settings = inputs.study, inputs.study.plan
    if settings is None:
        raise InputError("The study file has no [plan]. Add one with control_mean (0/1 outcomes) or control_sd.")
    arm, priced = _arm(study, settings), settings.trial_cost_per_person or settings.trial_fixed_cost
    priors = {outcome.name: _referred(inputs.priors_about(outcome.name, arm), outcome) for outcome in study.outcome}
    first = _planned(settings, [outcome for outcome in study.outcome if priors[outcome.name]])
    decision = study.decision if counts_money(study) and (priced or first in study.valued) else None
    outcomes = [first, *(outcome for outcome in study.valued if decision and outcome != first)]
    groups = [group for group in priors[first.name] if all(group in priors[outcome.name] for outcome in outcomes)]
    if not groups:
        raise InputError(
            f"The decision counts {listed([outcome.name for outcome in study.valued])}, but no group has a prior for "
            "each. To value a trial, collect the missing beans. For power alone, leave out `participants` and the "
            "trial's cost."
        )
    arguments = settings.model_dump(exclude={"outcome", "arm"})
    for name in BY_OUTCOME:  # a bare number is the planned outcome's
        table = arguments[name] if isinstance(arguments[name], dict) else {first.name: arguments[name]}
        arguments[name] = [entry_for(table, outcome.name) for outcome in outcomes]
    arguments["units"] = [_units(outcome) for outcome in outcomes]
    arguments["value_per_unit"] = decision and [lifetime_value(outcome, decision) for outcome in outcomes]
    beliefs = {group: [priors[outcome.name][group] for outcome in outcomes] for group in groups}
    if decision:
        arguments |= _costs(decision, arm, **_about_takers(settings, decision))
    found = _plans(outcomes, beliefs, entry_for(first.threshold, arm), arguments, study.seed)
    correlation = PLANNING_CORRELATION if settings.correlation is None else settings.correlation
    notes = [f"Outcomes are taken to have a correlation of {correlation:g}."] * (len(outcomes) > 1)
    if left := [group for group in priors[first.name] if group not in groups]:
        notes.append(f"Left out, as they lack a prior for a valued outcome: {listed(left)}.")
    title = f"Planning a trial: {inputs.label(first) or first.name}" + f" ({arm})" * bool(arm)
    return _section(
        title,
        found,
        study,
        [inputs.label(outcome) or outcome.name for outcome in outcomes if outcome in study.valued],
        notes,
    )


def _measured_in_trial(found: Finding) -> bool:
    return (found.evidence.for_money or found.evidence).trial is not None


def one_more_trial(study: Study, fitted: Sequence[Valued], context: Context) -> list[Section]:
    """The finished trial's own precision replaces the guesses made when it was planned."""
    settings = study.plan
    if settings is None:
        return []
    arm = _arm(study, settings)
    trials = [pair for pair in fitted if _measured_in_trial(pair[0]) and pair[0].arm == arm]
    if not trials:
        return []
    planned = _planned(settings, [found.outcome for found, _ in trials])
    first, decision = next(pair for pair in trials if pair[0].outcome == planned), study.decision
    summed = [pair for group in programmes(fitted) for pair in group if pair[0].in_trial and pair[0].arm == arm]
    summed *= counts_money(study)
    group = [first, *(pair for pair in summed if pair[0].outcome != planned)]
    arguments = settings.model_dump(include={"sizes", "effect", "trial_cost_per_person", "trial_fixed_cost"})
    notes = [f"Power, assurance and width are about: {first[0].evidence.outcome.title}."]
    if decision and summed:
        costing = context.costing(arm)
        arguments |= _costs(decision, arm, costing.share)
        if costing.in_doubt:
            notes.append("The cost is taken to be for each person offered the programme.")
        arguments["correlation"] = decision.correlation
        arguments["value_per_unit"] = [lifetime_value(one.outcome, decision, one.years_included) for one, _ in group]
    outcomes = [one.outcome for one, _ in group]
    deciding = by_prior(summed or group)
    beliefs = {name: given for name, given in by_prior(group).items() if name in deciding}
    found = _plans(outcomes, beliefs, context.threshold(first[0]), arguments, context.seed)
    title = "Is another trial worth it?" + f" ({first[0].arm_label})" * bool(arm)
    return [_section(title, found, study, [one.evidence.outcome.title for one, _ in summed], notes)]


def _costs(
    decision: DecisionSettings, arm: str | None, cost_factor: float, participant_share: float = 1.0
) -> dict[str, float]:
    return {
        "cost": cost_factor * mean_of(decision.cost_of(arm)),
        "participants": participant_share * (decision.participants or 0),
    }


def _plans(
    outcomes: Sequence[OutcomeSettings],
    beliefs: Mapping[str, Sequence[Any]],
    threshold: float | str | None,
    arguments: dict[str, Any],
    seed: int,
) -> dict[str, Plan]:
    if arguments.get("value_per_unit"):
        threshold = threshold if len(outcomes) > 1 else None  # a lone outcome's is its break-even effect
    sides = [outcome.better for outcome in outcomes]
    try:
        return {
            name: plan(given, threshold=threshold, better=sides, seed=seed, **arguments)
            for name, given in beliefs.items()
        }
    except InputError as error:
        names = ", ".join(f"{outcome.name} = ..." for outcome in outcomes)
        hints = [
            f" As several outcomes count, write {name} = {{ {names} }}."
            for name in BY_OUTCOME
            if f"Give {name}" in str(error)
        ]
        raise InputError(f"[plan]: {error}{''.join(hints) * (len(outcomes) > 1)}") from None


def _size(size: Any, row: Any) -> str:
    return f"{size:,} in {row['clusters']:,.0f} clusters" if "clusters" in row else f"{size:,}"


def _money(amount: float) -> str:
    return number(amount, max(abs(amount) / 10, 10))


def _section(
    title: str, found: Mapping[str, Plan], study: Study, counted: Sequence[str], notes: Sequence[str]
) -> Section:
    first = next(iter(found.values()))
    currency = f"{study.decision.currency} ".lstrip() if study.decision else ""
    scale, units = first.outcome.reader_scale, first.outcome.reader_units
    effect = f"{number((first.threshold or 0) * scale)} {units}".rstrip()
    basis = f"The decision is whether the effect is beyond {effect}."
    if study.decision and first.evpi is not None:
        basis = f"The decision is whether the programme pays, counting: {'; '.join(counted)}."
        sums = [study.decision.cost, *(outcome.value_per_unit for outcome in study.valued)]
        sums += study.decision.cost.values() if isinstance(study.decision.cost, dict) else []
        basis += " Costs and values are taken at their means." * any(isinstance(one, Uncertain) for one in sums)
    texts: list[Exhibit] = [Text(text=" ".join([basis, *notes, *first.caveats]))]
    tables: list[Exhibit] = []
    for name, one in found.items():
        text = f"{shown(name)}: deciding now has a {chance(one.prob_wrong_without_trial)} chance of being wrong."
        if one.best_size == 0:
            text += " No trial of these sizes repays its cost."
        elif one.best_size:
            best = _size(one.best_size, one.table.loc[one.best_size])
            gain = one.table.loc[one.best_size, "net_value"]
            edge = " That is the largest size tried." if one.best_size == one.table.index.max() else ""
            text += f" The best size is {best}, worth {currency}{_money(gain)} more than it costs.{edge}"
        texts.append(Text(text=text))
        rows = [
            [
                _size(size, row) + " (best)" * (size == one.best_size),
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
