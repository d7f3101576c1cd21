"""Every estimate, prior and posterior as a row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bayesie.effect.benchmarks import ECONOMICS
from bayesie.effect.summary import Summary
from bayesie.effect.target import Target
from bayesie.evaluation.entries import Analysis

TESTS = ("p_value", "p_randomisation", "q_value", "bound_lower", "bound_upper")
EFFECT_COLUMNS = [
    *("analysis", "outcome", "kind", "prior"),
    *Summary.model_fields,
    *("threshold", "estimand", "n", "caveat", "note"),
    *("arm", "round", "by", "level"),
    *TESTS,
]


def effect_rows(analyses: Sequence[Analysis], note: str) -> list[list[object]]:
    """A blank cell is None."""
    arms_by_design = defaultdict(set)
    for analysis in analyses:
        arms_by_design[analysis.target.design].add(analysis.target.arm)
    rows = []
    for analysis in analyses:
        target = analysis.target
        name = _name(target, len(arms_by_design[target.design]) > 1)
        caveat = analysis.withheld or analysis.caveat
        context = [analysis.threshold, _text(target.estimand), analysis.n, _text(caveat), _text(note)]
        part = target.part
        context += [target.arm, target.round, part.by if part else None, _text(part.level if part else None)]
        for kind, prior, summary in _summaries(analysis):
            tests = _tests(analysis) if kind == "frequentist" else [None] * len(TESTS)
            rows.append([name, target.outcome, kind, prior, *summary.model_dump().values(), *context, *tests])
    return rows


def _tests(analysis: Analysis) -> list[float | None]:
    bounds = [analysis.bounds.lower, analysis.bounds.upper] if analysis.bounds else [None, None]
    return [analysis.p_value, analysis.p_randomisation, analysis.q_value, *bounds]


def _text(words: str | None) -> str | None:
    return str(words) if words else None


def _name(target: Target, design_has_several_arms: bool) -> str:
    """Such as "itt", or "itt: visits by school: 12". It is for people to read: nothing is looked up by it."""
    part = target.part
    name = target.design
    if name == "interaction":
        return name if target.repeat == 1 else f"{name} {target.repeat}"
    if target.arm and (part is None or part.by or design_has_several_arms):
        name += f": {target.arm}"
    if part and part.by:
        name += f" by {part.by}"
    if target.repeat > 1:
        name += f" {target.repeat}"
    return f"{name}: {part.level}" if part else name


def _summaries(analysis: Analysis) -> Iterator[tuple[str, str | None, Summary]]:
    yield "frequentist", None, analysis.frequentist
    for update in analysis.updates:
        prior = f"{update.prior}, pooled" if update.pooled else update.prior
        if update.before:
            yield "prior", prior, update.before
        yield "posterior", prior, update.after
    if analysis.benchmark:
        yield "benchmark", ECONOMICS, analysis.benchmark
