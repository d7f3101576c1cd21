"""Other curves for one group's beans. They need no data, so every estimate with that prior shares them."""

import math
from collections.abc import Iterable, Mapping, Sequence

from bayesie.effect.priors import Prior
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.fitting import FAMILIES, QUICK
from bayesie.elicitation.histogram import Answer
from bayesie.errands import Errand

MAX_REFITS = 40  # respondents in a group, past which a report does not take them one by one
WORTH_SHARING = 12  # priors; fewer are refitted before a helper has loaded its libraries


class Refits:
    """Each is fitted when first asked for. Respondents go by their number from 1."""

    def __init__(self, prior: Prior) -> None:
        self.answers = prior.answers if isinstance(prior, ElicitedPrior) else ()
        self.by_family = Errand(_by_family, prior)
        self.without_each = Errand(_without_each, prior, self.answers)
        self.each_alone = Errand(_each_alone, prior, self.answers)

    @property
    def are_few(self) -> bool:
        return len(self.answers) <= MAX_REFITS


def shared_refits(priors: Iterable[Prior]) -> Mapping[int, Refits]:
    """By each prior's `id`. A helper starts from the last, as this process will want the first."""
    shared = {id(prior): Refits(prior) for prior in priors}
    elicited = [refits for refits in shared.values() if refits.answers and refits.are_few]
    for refits in reversed(elicited) if len(elicited) >= WORTH_SHARING else ():
        for errand in (refits.by_family, refits.each_alone, refits.without_each):
            errand.offer()
    return shared


def _by_family(prior: Prior) -> dict[str, ElicitedPrior]:
    return {name: prior.refit(name) for name in FAMILIES} if isinstance(prior, ElicitedPrior) else {}


def _without_each(prior: ElicitedPrior, answers: Sequence[Answer]) -> dict[int, ElicitedPrior]:
    rests = ([*answers[:place], *answers[place + 1 :]] for place in range(len(answers)))
    return {number: prior.with_answers(rest) for number, rest in enumerate(rests, 1) if any(map(_is_bounded, rest))}


def _each_alone(prior: ElicitedPrior, answers: Sequence[Answer]) -> dict[int, ElicitedPrior]:
    return {number: prior.refit(QUICK, [answer]) for number, answer in enumerate(answers, 1) if _is_bounded(answer)}


def _is_bounded(answer: Answer) -> bool:
    """Whether any of its beans is in a closed bin."""
    bins = zip(answer.bins, answer.beans, strict=True)
    return any(beans and math.isfinite(span.upper - span.lower) for span, beans in bins)
