"""Running a study file: its sections' calls, and then `evaluate`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from bayesie.data.cells import key
from bayesie.effect.units import Outcome
from bayesie.errors import InputError
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.evaluate import Progress, evaluate, quietly
from bayesie.evaluation.gathering import gather
from bayesie.evaluation.next_trial import is_a_trials_estimate
from bayesie.evaluation.prior_matching import MatchedPriors, named_priors
from bayesie.evaluation.record import Record
from bayesie.study.inputs import Inputs
from bayesie.study.schema import Study
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import OutcomeSection


def run_study(
    inputs: Inputs,
    *,
    engine: str | None = None,
    seed: int | None = None,
    language: str | None = None,
    progress: Progress = quietly,
) -> tuple[Record, dict[str, str]]:
    """The record, and any further files by name."""
    study = inputs.study
    seed = study.seed if seed is None else seed
    programme = study.programme()
    thresholds = {outcome.name: outcome.threshold for outcome in study.outcome if outcome.threshold is not None}
    next_trial = study.plan.trial().without_design() if study.plan else None
    if next_trial:
        next_trial.can_be_valued(programme)
    progress("Reading and fitting the priors")
    priors = inputs.priors

    def judge(results: Sequence[object]) -> Criteria:
        so_far = replace(gather(results), awaited=[Outcome(name=outcome.name) for outcome in study.outcome])
        return Criteria(so_far, MatchedPriors(named_priors(priors), so_far), thresholds, programme)

    sections = study.designs()
    supplied = {key(section.outcome) for _, section in sections if isinstance(section, OutcomeSection)}
    context = Context(inputs.load, study.outcome, supplied, study.decision, judge, seed)
    for _, section in sections:
        section.prepare(context)
    with _workers(study):
        for name, section in sections:
            progress(f"Estimating [{name}]")
            context.results += section.analyse(context)

    record = evaluate(
        context.results,
        priors,
        threshold=thresholds,
        programme=programme,
        next_trial=next_trial if any(map(is_a_trials_estimate, context.results)) else None,
        title=study.title,
        note=study.note,
        language=language or study.language,
        permutations=study.design.permutations if study.design else None,
        engine=engine,
        seed=seed,
        progress=progress,
    )
    provenance = {"inputs": inputs.hashes | record.inputs, "notes": [*inputs.notes, *record.notes]}
    return record.model_copy(update=provenance), context.files


@contextmanager
def _workers(study: Study) -> Iterator[None]:
    """Send joblib's work to local processes, or to a Dask cluster."""
    import joblib

    with ExitStack() as stack:
        if study.dask:
            try:
                from distributed import Client

                stack.enter_context(Client(study.dask, timeout=20))
            except (ImportError, OSError, ValueError) as error:
                raise InputError(
                    f"Cannot use the Dask scheduler at {study.dask} ({error}). Install `distributed` and check the "
                    "address, or remove `dask` from the study file."
                ) from None
        stack.enter_context(
            joblib.parallel_config(**({"backend": "dask", "n_jobs": -1} if study.dask else {"n_jobs": study.workers}))
        )
        yield
