"""What a referee asks of a trial beside its estimates: randomisation p-values, bounds, Table 1 and the flow of rows."""

from collections import defaultdict
from collections.abc import Sequence

from bayesie.data.arms import CONTROL
from bayesie.data.cells import key
from bayesie.decision.basis import updated
from bayesie.designs.shared.trial import trial_behind
from bayesie.designs.trials.flow import row_flow
from bayesie.designs.trials.lee_bounds import Bounds
from bayesie.designs.trials.randomisation import EffectTest, Redrawn, Test, randomised
from bayesie.designs.trials.table_one import baseline_table
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import say, term, together
from bayesie.effect.wording import p_value
from bayesie.evaluation.entries import AttritionBounds
from bayesie.inference.posterior import Posterior


def randomisation_tests(estimates: Sequence[Evidence], permutations: int | None, seed: int) -> dict[Evidence, Redrawn]:
    if permutations == 0:
        return {}
    tests: dict[Test, Evidence] = {test: evidence for evidence in estimates if (test := EffectTest.of(evidence))}
    return {tests[test]: result for test, result in randomised(list(tests), permutations, seed).items()}


def randomisation_check(evidence: Evidence, result: Redrawn) -> Check:
    sentences = [
        say(
            "With the assignment drawn again {permutations:,} times, as it was made, {p}.",
            permutations=result.permutations,
            p=p_value(result.p_value),
        )
    ]
    disagrees = evidence.p_value < 0.05 and result.p_value > 0.1
    if disagrees:
        sentences.append(
            say("The usual test gives {p}, which may overstate the evidence.", p=p_value(evidence.p_value))
        )
    return Check(
        name=term("randomisation test"),
        status="warning" if disagrees else "ok",
        message=together(sentences),
        values={"p": result.p_value, "permutations": result.permutations},
    )


def stored_bounds(bounds: Bounds) -> AttritionBounds:
    return AttritionBounds(
        lower=bounds.lower.estimate, upper=bounds.upper.estimate, interval=bounds.interval(), uneven=bounds.uneven
    )


def at_bounds(posterior: Posterior, bounds: Bounds | None) -> list[Posterior]:
    """The same beliefs updated by each bound, the unfavourable one first. Empty unless the losses were uneven."""
    if bounds is None or not bounds.uneven:
        return []
    outcome = posterior.evidence.outcome
    ends = [bounds.lower, bounds.upper] if outcome.better == "higher" else [bounds.upper, bounds.lower]
    return [updated(end, posterior.prior) for end in ends]


def trial_tables(estimates: Sequence[Evidence], permutations: int | None, seed: int) -> list[Supplement]:
    """Table 1 for each trial among the estimates, and the flow of rows to them all."""
    trials = [trial for trial in map(trial_behind, estimates) if trial and trial.specification]
    by_trial = defaultdict(list)
    for trial in trials:
        sample = trial.trial.sample
        controls = (sample.arms.codes == CONTROL).tobytes()
        by_trial[controls, *map(key, (sample.strata_names, sample.cluster_name))].append(trial)
    tables = [baseline_table(of_one_trial, permutations, seed) for of_one_trial in by_trial.values()]
    results = [*filter(None, tables), row_flow(trials)] if trials else []
    return [Supplement(result=result) for result in results]
