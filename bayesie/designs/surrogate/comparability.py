"""Whether the observational sample is like the experiment."""

import numpy as np

from bayesie.designs.surrogate.samples import Samples
from bayesie.effect.checks import Check
from bayesie.effect.messages import Words, say, term
from bayesie.effect.stored import Result, Stored
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.regression.logistic import logit

COMPARED_ROWS = 5000


SCALE_RATIO = 4


class SampleGap(Stored):
    """One surrogate's or covariate's mean in each sample, its observational SD, and the gap in SDs."""

    name: Words
    experiment: float
    observational: float
    sd: float
    gap: float


class SampleComparison(Result):
    variables: list[SampleGap]


def compare(samples: Samples) -> list[Check]:
    """Refuse different scales and a lack of overlap; report how alike the samples are."""
    rng = np.random.default_rng(0)
    ours, theirs = (
        x if len(x) <= COMPARED_ROWS else x[rng.integers(len(x), size=COMPARED_ROWS)]
        for x in (samples.z, samples.observed.x)
    )
    rows = []
    gaps = []
    names = samples.observed.encoding.labels
    for j, (name, a, b) in enumerate(zip(names, ours.T, theirs.T, strict=True)):
        if j not in samples.linear.kept and j < samples.n_surrogates and a.std() and not samples.observed.x[:, j].std():
            raise InputError(f"There is no overlap: '{name}' does not vary in the observational sample. Remove it.")
        gaps.append(abs(a.mean() - b.mean()) / (np.sqrt((a.var() + b.var()) / 2) or 1))
        codes = [set(np.unique(values)) for values in (a, b)]
        if max(map(len, codes)) <= 2:
            unlike = len(codes[0] | codes[1]) > 2
        else:
            unlike = max(a.std(), b.std()) > SCALE_RATIO * min(a.std(), b.std()) > 0
        if unlike:
            raise InputError(
                f"'{name}' is on plainly different scales: mean {number(a.mean())} and SD {number(a.std())} in the "
                f"experiment, against {number(b.mean())} and {number(b.std())}. Put both samples in the same units."
            )
        rows.append(SampleGap(name=name, experiment=a.mean(), observational=b.mean(), sd=b.std(), gap=gaps[-1]))
    from_trial = np.repeat([1.0, 0.0], [len(ours), len(theirs)])
    chance = logit(
        from_trial, np.vstack([ours, theirs]), np.where(from_trial, 1 / len(ours), 1 / len(theirs)) * len(ours)
    ).fitted
    unmatched = float((chance[: len(ours)] > 0.98).mean())
    if unmatched > 0.25:
        raise InputError(
            f"There is no overlap: {unmatched:.0%} of the experiment is unlike anyone in the observational "
            "sample, most "
            f"of all on '{names[int(np.argmax(gaps))]}'. Check that column's scale, or use a sample of similar people."
        )
    return [
        Check(
            name=term("comparability"),
            status="warning" if max(gaps) > 0.5 else "ok",
            message=say(
                "The samples differ by at most {gap:.2f} SD, on '{name}'.",
                gap=max(gaps),
                name=names[int(np.argmax(gaps))],
            ),
            values={"largest_gap": max(gaps)},
            result=SampleComparison(variables=rows),
        ),
        Check(
            name=term("overlap"),
            status="warning" if unmatched > 0.02 else "ok",
            message=say("{share:.1%} of the experiment is unlike anyone in the observational sample.", share=unmatched),
            values={"unmatched": unmatched},
        ),
    ]
