"""Comparisons among a trial's treated arms, from each one's effect against their shared control."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.trial_checks import inherited_losses
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say
from bayesie.effect.target import Part, Target
from bayesie.errors import InputError

DIFFERENCE = "difference"
ALL_PAIRS_UP_TO = 6  # arms. Past that, each is compared with the first


def contrast(arms: Sequence[Evidence], weights: Sequence[float], design: str, part: Part, meaning: str) -> Evidence:
    """It is not the programme's effect, so no threshold, value or general prior is about it."""
    return replace(
        weighted_sum(arms, weights),
        arm=None,
        estimand=None,
        part=part,
        design=design,
        repeat=arms[0].repeat,
        valued=False,
        method=meaning,
        checks=tuple({check.message: check for check in inherited_losses(arms)}.values()),
    )


def rival_arms(estimates: Iterable[Evidence]) -> list[list[Evidence]]:
    """The trial's effects on each outcome and round for which there are several arms."""
    by_effect: dict[Target, list[Evidence]] = defaultdict(list)
    for evidence in estimates:
        target = evidence.target
        if target.design == "itt" and target.arm and target.part is None:
            by_effect[replace(target, arm=None)].append(evidence)
    return [arms for arms in by_effect.values() if len(arms) > 1]


def share_a_control(arms: Sequence[Evidence]) -> bool:
    controls = {(evidence.arm.column, evidence.arm.control) for evidence in arms if evidence.arm}
    return len(controls) == len(dict(controls))


def differences(arms: Sequence[Evidence]) -> list[Evidence]:
    """Each later arm less each earlier one, wherever their joint uncertainty is known."""
    pairs = combinations(arms, 2) if len(arms) <= ALL_PAIRS_UP_TO else ((arms[0], other) for other in arms[1:])
    compared = []
    for earlier, later in pairs:
        assert earlier.arm and later.arm
        if share_a_control([earlier, later]) and earlier.units == later.units:
            part = Part("contrast", f"{_bracketed(later.arm.label)} − {_bracketed(earlier.arm.label)}")
            with suppress(InputError):
                meaning = say("One arm's effect less another's")
                compared.append(contrast([later, earlier], [1, -1], DIFFERENCE, part, meaning))
    return compared


def _bracketed(label: str) -> str:
    return f"({label})" if " + " in label else label
