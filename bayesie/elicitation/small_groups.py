"""Groups so small that their name would say whose answer a prior is."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from bayesie.data.cells import key
from bayesie.effect.priors import Prior
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.responses import ONE_GROUP

LARGEST_PRIVATE = 2  # respondents
ALIAS = re.compile(r"Group (\d+)")


def with_privacy(priors: Sequence[ElicitedPrior]) -> list[ElicitedPrior]:
    """A group is small if no outcome has more than two of its answers."""
    public = {key(prior.group) for prior in priors if len(prior.answers) > LARGEST_PRIVATE}
    return [prior.changed(private=key(prior.group) not in {*public, ONE_GROUP}) for prior in priors]


def published(priors: Sequence[Prior], groups: Iterable[str]) -> list[Prior]:
    """The priors, with these groups free to be named."""
    listed_keys = set(map(key, groups))
    return [
        prior.changed(private=False) if isinstance(prior, ElicitedPrior) and key(prior.group) in listed_keys else prior
        for prior in priors
    ]


def aliases(priors: Sequence[Prior]) -> dict[str, str]:
    """What each private group is called in public, in their order."""
    private = dict.fromkeys(str(prior.group) for prior in priors if isinstance(prior, ElicitedPrior) and prior.private)
    taken = {key(prior.group) for prior in priors if prior.group not in private}
    free = (f"Group {number}" for number in count(1) if f"group {number}" not in taken)
    return dict(zip(private, free, strict=False))


def without_private_names(priors: Sequence[Prior]) -> list[Prior]:
    names = aliases(priors)
    return [
        prior.changed(group=names[prior.group], private=False) if prior.group in names else prior for prior in priors
    ]
