"""The size and worth of a trial, before the first or after it."""

from collections.abc import Callable, Iterator

from bayesie.decision.plans import PlannedSize, Plans, PriorPlan
from bayesie.effect.messages import say, together
from bayesie.effect.priors import FLAT
from bayesie.effect.units import Outcome
from bayesie.effect.wording import chance, number, quoted, whole, with_aside
from bayesie.report.exhibits import Chart, Exhibit, Mark, Panels, Section, Table, Text, series
from bayesie.report.labels import prior_label
from bayesie.report.views.doubts import beliefs_in_words
from bayesie.report.views.marks import GREY
from bayesie.report.views.registry import view


@view.register
def _(result: Plans, outcome: Outcome) -> list[Section]:
    exhibits: list[Exhibit] = [
        Text(text=together(_basis(result))),
        *(Text(text=_advice(plan, result.currency)) for plan in result.by_prior),
        _figure(result),
        *(_table(plan, result.outcome) for plan in result.by_prior),
    ]
    title = say("Is another trial worth it?") if result.follows_a_trial else say("Planning a trial")
    return [Section(title=title, exhibits=exhibits)]


def _basis(plans: Plans) -> Iterator[str]:
    first = plans.by_prior[0]
    outcome = plans.outcome
    if first.evpi is None:
        threshold = outcome.with_units(number((first.threshold or 0) * outcome.reader_scale))
        yield say("The decision is whether the effect is beyond {threshold}.", threshold=threshold)
    else:
        counted = together(plans.counted or [outcome.title], "; ")
        yield say("The decision is whether the programme pays, counting: {outcomes}.", outcomes=counted)
        if plans.has_ranges:
            yield say("Unsure inputs count in the chance of a wrong decision. No trial can settle them.")
    if plans.arms:
        yield say(
            "The trial has the arms {arms}, and the choice is among them all. Sizes count every arm, and power "
            "is about the first.",
            arms=quoted(plans.arms),
        )
    if plans.belief_correlation is not None:
        yield beliefs_in_words(plans.belief_correlation)
    if plans.follows_a_trial:
        yield say("Power, assurance and width are about: {outcome}.", outcome=outcome.title)
    if plans.site_size:
        yield say(
            "Each size supposes new sites, of about {people:,.0f} people each. More people in the same sites "
            "would teach less.",
            people=plans.site_size,
        )
    if plans.cost_in_doubt:
        yield say("The cost is taken to be for each person offered the programme.")
    if plans.correlation is not None:
        yield say("Outcomes are taken to have a correlation of {correlation:g}.", correlation=plans.correlation)
    if plans.left_out:
        names = quoted(map(prior_label, plans.left_out))
        yield say("Left out, as they lack a prior for a valued outcome: {priors}.", priors=names)
    yield from first.caveats


def _size(planned: PlannedSize) -> str:
    if planned.clusters is None:
        return whole(planned.size)
    return say("{people:,} in {clusters:,} clusters", people=planned.size, clusters=planned.clusters)


def _money(amount: float) -> str:
    return number(amount, max(abs(amount) / 10, 10))


def _best(plan: PriorPlan) -> PlannedSize | None:
    return next((planned for planned in plan.sizes if planned.size == plan.best_size), None)


def _advice(plan: PriorPlan, currency: str) -> str:
    sentences = [
        say(
            "{prior}: deciding now has a {chance} chance of being wrong.",
            prior=prior_label(plan.prior),
            chance=chance(plan.prob_wrong_without_trial),
        )
    ]
    if plan.best_size == 0:
        sentences.append(say("No trial of these sizes repays its cost."))
    if best := _best(plan):
        gain = together([currency, _money(best.net_value or 0)])
        sentences.append(say("The best size is {size}, worth {gain} more than it costs.", size=_size(best), gain=gain))
        if best.size == max(planned.size for planned in plan.sizes):
            sentences.append(say("That is the largest size tried."))
    return together(sentences)


def _table(plan: PriorPlan, outcome: Outcome) -> Table:
    scale = outcome.reader_scale
    headings = [say("Size"), say("Power"), say("Assurance"), say("Interval width"), say("Wrong decision")]
    if plan.evpi is not None:
        headings += [say("Value of trial"), say("Its cost"), say("Net value")]
    rows = []
    for planned in plan.sizes:
        width = scale * planned.posterior_width
        sums = [planned.evsi, planned.trial_cost, planned.net_value]
        rows.append(
            [
                with_aside(_size(planned), say("best") if planned.size == plan.best_size else None),
                chance(planned.power),
                chance(planned.assurance),
                number(width, width),
                chance(planned.prob_wrong_decision),
                *(_money(amount) for amount in sums if amount is not None),
            ]
        )
    caption = say(
        "Power is for an effect of {effect}, at the 5% level. Assurance is the chance of a significant benefit, over "
        "all the effects thought possible.",
        effect=outcome.with_units(number(plan.effect * scale)),
    )
    return Table(title=prior_label(plan.prior), columns=list(headings), rows=rows, caption=caption)


def _figure(plans: Plans) -> Panels:
    colours = {name: colour for colour, name in enumerate(plan.prior for plan in plans.by_prior if plan.prior != FLAT)}

    def chart(title: str, y_label: str, height: Callable[[PlannedSize], float], mark_best: bool = False) -> Chart:
        layers = []
        for plan in plans.by_prior:
            colour = colours.get(plan.prior, GREY)
            sizes = sorted(plan.sizes, key=lambda planned: planned.size)
            x = [planned.size for planned in sizes]
            layers.append(series(x, list(map(height, sizes)), prior_label(plan.prior), colour=colour))
            if mark_best and (best := _best(plan)):
                layers.append(series([best.size], [height(best)], say("Best size"), style="points", colour=colour))
        marks = [Mark(at=0, axis="y")]
        return Chart(title=title, x_label=say("Sample size"), y_label=y_label, series=layers, marks=marks, log_x=True)

    charts = [
        chart(say("Assurance"), "%", lambda planned: 100 * planned.assurance),
        chart(say("Wrong decision"), "%", lambda planned: 100 * planned.prob_wrong_decision),
    ]
    if any(plan.best_size is not None for plan in plans.by_prior):
        money = plans.currency or say("Money")
        charts.append(chart(say("Value less cost"), money, lambda planned: planned.net_value or 0, mark_best=True))
    return Panels(title=say("What each size would give"), charts=charts)
