"""What the gap between a trial's own estimate and the surrogates' prediction shows."""

from collections.abc import Mapping
from typing import Literal

from bayesie.data.cells import key
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term, together
from bayesie.effect.stored import Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number
from bayesie.errors import InputError

Verdict = Literal["supported", "too weak to tell", "contradicted"]
Margin = float | str | Mapping[str, float | str] | None
VERDICT_WORDS = {
    "supported": term("supported"),
    "too weak to tell": term("too weak to tell"),
    "contradicted": term("contradicted"),
}
SHARE_OF_EFFECT = 0.5


class Gap(Stored):
    """The trial's own estimate less the prediction, in the `outcome`'s units, and how large it may be."""

    outcome: Outcome
    experimental: Summary
    size: Summary
    margin: float

    @property
    def verdict(self) -> Verdict:
        if -self.margin < self.size.lower and self.size.upper < self.margin:
            return "supported"
        return "too weak to tell" if self.size.lower <= 0 <= self.size.upper else "contradicted"

    @property
    def has_little_to_predict(self) -> bool:
        """Surrogates that predict nothing would be right about an effect near zero."""
        return self.verdict != "contradicted" and self.experimental.lower <= 0 <= self.experimental.upper

    def in_words(self) -> str:
        scale = self.outcome.reader_scale
        margin = self.outcome.with_units(number(scale * self.margin))
        sentences = [
            {
                "supported": say("Supported: the gap's interval lies within {margin} of zero.", margin=margin),
                "too weak to tell": say(
                    "Too weak to tell: the gap may be zero, but may be more than {margin}.", margin=margin
                ),
                "contradicted": say(
                    "Contradicted: the gap is beyond chance, and may be more than {margin}.", margin=margin
                ),
            }[self.verdict]
        ]
        if self.has_little_to_predict:
            sentences.append(say("The effect itself may be zero, so predicting it shows little."))
        return together(sentences)


def gap_of(experimental: Evidence, difference: Evidence, margin: Margin) -> Gap:
    outcome = experimental.outcome
    if isinstance(margin, Mapping):
        margin = next((amount for wave, amount in margin.items() if key(wave) == key(outcome.column)), None)
    allowed = SHARE_OF_EFFECT * abs(experimental.estimate)
    if margin is not None:
        allowed = outcome.amount(margin, "margin")
        if allowed <= 0:
            raise InputError(
                f"The margin is the largest gap that would not matter, so it must be above zero, not {margin}."
            )
        if outcome.control_sd and allowed > outcome.control_sd:
            raise InputError(
                f"The margin {margin} is more than the SD of '{outcome}', so any prediction of it would pass. It is in "
                'the units of each wave that is tested: give one for each, or one such as "0.1 sd".'
            )
    return Gap(outcome=outcome, experimental=experimental.summary(), size=difference.summary(), margin=allowed)
