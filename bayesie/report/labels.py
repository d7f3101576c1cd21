"""What a reader sees in place of targets, designs and priors' names."""

from bayesie.designs.trials.factorial import NEITHER
from bayesie.effect.benchmarks import NAMES
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import say, term, together, translated
from bayesie.effect.priors import FLAT, UNNAMED
from bayesie.effect.target import Target
from bayesie.effect.units import POOLED, Estimand, Outcome
from bayesie.effect.wording import number, percent, with_aside
from bayesie.elicitation.responses import ONE_GROUP
from bayesie.elicitation.small_groups import ALIAS
from bayesie.evaluation.entries import Analysis
from bayesie.inference.literature import GROUP

# For each design, its name in the report and in the brief. A trial's own estimate, or a published one, needs none.
_DESIGNS = {
    "at_scale": (term("over sites like these"), term("in new places like these")),
    "compliers": (term("those who took part"), term("among those who took part")),
    "surrogate": (term("predicted from surrogates"), term("predicted from earlier results")),
    "persistence": (term("discounted sum"), term("summed over the years, in today's terms")),
    "iv": (term("instrumental variables"), term("among those whom chance swayed")),
    "did": (term("difference in differences"), term("against places without it")),
    "interrupted_series": (term("jump at the start"), term("the jump when it began")),
    "interrupted_series_average": (term("average since the start"), term("on average since it began")),
    "rd": (term("at the cutoff"), term("for those just eligible")),
    "response_surface": (term("response surface"), term("similar people compared")),
    "aipw": (term("doubly robust"), term("similar people compared and reweighted")),
    "match": (term("matching"), term("similar people paired")),
}
_CONTRASTS = {
    "difference": term("differences between arms"),
    "main effect": term("main effects"),
    "interaction": term("interactions between treatments"),
}
_WITH_A_CHOICE_OF_ESTIMAND = ("response_surface", "aipw", "match")
_UNNAMED_DESIGNS = ("itt", "estimate")


def design_label(target: Target, plainly: bool = False) -> str:
    """What tells this estimate from others of the same outcome and arm."""
    words = []
    if target.design in _DESIGNS:
        technical, plain = _DESIGNS[target.design]
        words.append(translated(plain if plainly else technical))
    elif target.part is None and target.design not in _UNNAMED_DESIGNS:
        words.append(translated(target.design))
    elif target.part is None and target.estimand == Estimand.CATE:
        words.append(say("for one subgroup only") if plainly else say("one subgroup only"))
    if target.design in _WITH_A_CHOICE_OF_ESTIMAND:
        whom = say("for those treated") if target.estimand == Estimand.ATT else say("for everyone")
        words.append(whom if plainly else str(target.estimand))
    if target.repeat > 1:
        words.append(say("estimate {number}", number=target.repeat))
    return together(words, ", ")


def analysis_label(analysis: Analysis, plainly: bool = False, with_arm: bool = True) -> str:
    arm = analysis.arm_label if with_arm else None
    return with_aside(
        analysis.outcome.title,
        together([round_label(analysis.outcome), arm or "", design_label(analysis.target, plainly)], ", "),
    )


def supplement_label(supplement: Supplement) -> str:
    return outcome_label(supplement.outcome or Outcome(), supplement.arm.label if supplement.arm else None)


def outcome_label(outcome: Outcome, arm: str | None = None) -> str:
    return with_aside(outcome.title, together([round_label(outcome), arm or ""], ", "))


def round_label(outcome: Outcome) -> str:
    """A round that has only a number is called, say, "round 2". A year or a name stands alone."""
    if outcome.round == POOLED:
        return say("average of the rounds")
    if outcome.round and outcome.round.isdecimal() and len(outcome.round) < 4:
        return say("round {number}", number=outcome.round)
    return outcome.round or ""


def part_label(target: Target) -> str:
    """The name of all the parts of its kind."""
    part = target.part
    assert part
    if part.kind == "interaction":
        return say("interaction with {column}", column=part.by_label or part.by)
    if part.kind == "contrast":
        return translated(_CONTRASTS[target.design])
    if part.kind == "subgroup":
        return say("by {column}", column=part.by_label or part.by)
    return {"quantile": say("by quantile"), "forest": say("by predicted effect"), "tree": say("by leaf")}[part.kind]


def arm_label(arm: str) -> str:
    """An arm that has only a code is called, say, "Arm 2"."""
    if arm == NEITHER:
        return say("control")
    return say("Arm {code}", code=arm) if arm.isdecimal() else arm


def prior_label(prior: str) -> str:
    """Names that bayesie gave are translated. Users' own are not."""
    if prior == FLAT:
        return say("Data alone")
    if alias := ALIAS.fullmatch(prior):
        return say("Group {number}", number=alias[1])
    return translated(prior) if prior in (UNNAMED, GROUP, ONE_GROUP, *NAMES.values()) else prior


def effect_axis(units: str) -> str:
    """`units` are already in words."""
    return say("Effect, in {units}", units=units) if units else say("Effect")


def in_units(title: str, units: str) -> str:
    return say("{title}, in {units}", title=title, units=units) if units else title


def level(value: float, spread: float, outcome: Outcome) -> str:
    """A mean of the outcome itself, with the digits that `spread` supports."""
    if outcome.share:
        return percent(value, 0 if spread > 0.02 else 1)
    return number(value, spread)


def level_axis(outcome: Outcome) -> str:
    """For the outcome itself, and not an effect on it."""
    if outcome.share:
        return with_aside(outcome.title, "%")
    return with_aside(outcome.title, say("log") if outcome.units == "log" else None)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
