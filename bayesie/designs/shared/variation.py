"""Whether an effect clearly differs between people."""

from bayesie.effect.messages import Words
from bayesie.effect.stored import Result


class Variation(Result):
    """By the groups of the column labelled `by`, or else by any covariates."""

    differs: bool
    by: str | None = None
    most: Words | None = None  # the groups that gain most and least
    least: Words | None = None
