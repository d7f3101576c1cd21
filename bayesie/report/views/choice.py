"""What to do, across the arms or the analyses; and who benefits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayesie.designs.heterogeneity.best_arms import ArmsForWhom
from bayesie.designs.shared.variation import Variation
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import say, together
from bayesie.effect.priors import FLAT
from bayesie.effect.target import Arm
from bayesie.effect.units import Outcome
from bayesie.evaluation.options import OptionsCompared
from bayesie.report.exhibits import Section
from bayesie.report.labels import arm_label, supplement_label
from bayesie.report.views.best_arms import for_whom
from bayesie.report.views.money import MoneyView
from bayesie.report.views.options import best_option
from bayesie.report.views.registry import view


def comparable_arms(options: Sequence[MoneyView]) -> dict[str, MoneyView]:
    """Empty unless there are several arms that count the same benefits."""
    arms = {option.arm: option for option in options if option.arm}
    counted = {
        tuple(replace(benefit.target, arm=None) for benefit in option.money.benefits) for option in arms.values()
    }
    return arms if len(arms) > 1 and len(counted) == 1 else {}


def by_promise(options: Sequence[MoneyView], compared: OptionsCompared | None) -> list[MoneyView]:
    """Arms that can be compared, the best first."""
    return (
        sorted(options, key=lambda option: -_promise(option, compared)) if comparable_arms(options) else list(options)
    )


def _promise(option: MoneyView, compared: OptionsCompared | None) -> float:
    """The most that any prior expects of an arm: under the budget, if there is one."""
    contests = compared.by_prior if compared else []
    expected = [
        rival.expected for contest in contests for rival in contest.options if rival.is_arm and rival.name == option.arm
    ]
    return max(expected or option.nets.values())


def comparison_among(supplements: Sequence[Supplement]) -> OptionsCompared | None:
    return next((item.result for item in supplements if isinstance(item.result, OptionsCompared)), None)


def choice(options: Sequence[MoneyView], compared: OptionsCompared | None = None) -> str:
    """Which option to scale up, if there are several; or else that the analyses disagree, if they do."""
    is_plain = compared is None or not (compared.budget or compared.value is None or _has_alternatives(compared))
    if compared and not is_plain:
        in_doubt = any(option.otherwise for option in options)
        return together(
            [
                best_option(compared),
                say("The cost is taken to be for each person offered the programme.") if in_doubt else "",
            ]
        )
    arms = comparable_arms(options)
    if not arms:
        if len({option.verdict for option in options}) < 2 or all(option.arm for option in options):
            return ""
        return say(
            "The analyses reach different verdicts. They differ in their assumptions, or in the benefits that "
            "they count."
        )
    as_stated = _best(arms)
    otherwise = _best({arm: option.otherwise or option for arm, option in arms.items()})
    best = dict.fromkeys([*as_stated, *otherwise])
    names = [arm_label(arm) for arm in best if arm]
    if not names:
        return say("None of the options is expected to repay its cost.")
    if None in best:
        names.append(say("none of them"))
    if len(names) == 1:
        return say("Expected benefits less costs are highest for: {arm}.", arm=names[0])
    either = say("{first} or {last}", first=together(names[:-1], ", "), last=names[-1])
    if as_stated != otherwise:
        return say("The best bet depends on whom the cost is for: {arms}.", arms=either)
    return say("The best bet depends on whose expectations you trust: {arms}.", arms=either)


def _has_alternatives(compared: OptionsCompared) -> bool:
    return not all(option.is_arm for option in compared.by_prior[0].options[1:])


def _best(arms: Mapping[str, MoneyView]) -> list[str | None]:
    """Under each prior, the arm that gains most, if any gains."""
    best: list[str | None] = []
    for prior in dict.fromkeys(name for option in arms.values() for name in option.nets):
        nets = {arm: option.nets.get(prior, option.nets.get(FLAT, 0.0)) for arm, option in arms.items()}
        best.append(max(nets, key=nets.__getitem__) if max(nets.values()) > 0 else None)
    return best


@view.register
def _(result: Variation, outcome: Outcome) -> list[Section]:
    """It has no section: `who_benefits` puts it on the first screen."""
    return []


def who_benefits(supplements: Sequence[Supplement]) -> list[str]:
    """A sentence for each look at who benefits. A broad search that missed what a subgroup shows is left out."""
    looks = [(item, item.result) for item in supplements if isinstance(item.result, Variation)]
    clear = [_subject(item) for item, variation in looks if variation.differs]
    among_arms = [
        together([supplement_label(item), for_whom(item.result)], ". ")
        for item in supplements
        if isinstance(item.result, ArmsForWhom)
    ]
    return among_arms + [
        _in_words(variation, supplement_label(item))
        for item, variation in sorted(looks, key=lambda look: not look[1].differs)
        if variation.differs or variation.by or _subject(item) not in clear
    ]


def _subject(supplement: Supplement) -> tuple[str | None, Arm | None]:
    outcome = supplement.outcome or Outcome()
    return outcome.name or outcome.label, supplement.arm


def _in_words(variation: Variation, label: str) -> str:
    if variation.by and variation.differs:
        return say(
            "{label}: the effect differs by “{by}”. It is best for “{most}” and worst for “{least}”.",
            label=label,
            by=variation.by,
            most=variation.most,
            least=variation.least,
        )
    if variation.by:
        return say("{label}: no clear difference by “{by}”.", label=label, by=variation.by)
    if variation.differs:
        return say("{label}: some people gain more than others, in ways that can be predicted.", label=label)
    return say("{label}: no clear sign that some people gain more than others.", label=label)
