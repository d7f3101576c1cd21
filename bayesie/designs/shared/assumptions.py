"""The caveat of a design that rests on one untestable assumption."""

from dataclasses import dataclass

from bayesie.effect.checks import Assumption, Caveat
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number


def gap_in_words(estimate: float, threshold: float, outcome: Outcome) -> str:
    gap = abs(estimate - threshold) * outcome.reader_scale
    return outcome.with_units(number(gap, gap))


def turning_point(threshold: float) -> str:
    return say("across the threshold") if threshold else say("to zero")


@dataclass(frozen=True)
class Untestable(Assumption):
    """`claim` follows the words "This assumes"."""

    claim: str
    estimate: float
    outcome: Outcome

    def caveat(self, threshold: float) -> Caveat:
        text = say(
            "This assumes {claim}. A bias of {gap} would move the estimate {where}.",
            claim=self.claim,
            gap=gap_in_words(self.estimate, threshold, self.outcome),
            where=turning_point(threshold),
        )
        return Caveat(text)
