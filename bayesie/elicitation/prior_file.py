"""The prior file: fitted priors and their nameless answers, versioned, and optionally locked."""

import datetime
import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import Field, FiniteFloat

from bayesie.data.staging import write_text
from bayesie.data.stored import read_stored
from bayesie.data.text import read_text
from bayesie.effect.benchmarks import BenchmarkPrior
from bayesie.effect.components import Parts
from bayesie.effect.messages import Words
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.stored import Stored
from bayesie.effect.units import Estimand
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.histogram import Answer
from bayesie.elicitation.small_groups import published, with_privacy
from bayesie.errors import InputError


class Component(Stored):
    weight: FiniteFloat = Field(gt=0)
    loc: FiniteFloat
    scale: FiniteFloat = Field(gt=0)
    shape: FiniteFloat


class StoredBelief(Stored):
    outcome: str
    group: str
    units: str
    estimand: Estimand | None
    components: list[Component] = Field(min_length=1)
    arms: tuple[str, ...] = ()
    round: str | None = None
    reference_mean: FiniteFloat | None = Field(default=None, gt=0)
    reference_sd: FiniteFloat | None = Field(default=None, gt=0)


class StoredPrior(StoredBelief):
    family: str
    gap: float
    answers: list[Answer] = Field(min_length=1)
    wide_tail: bool = False  # whether one of the components is the automatic fit's
    private: bool | None = None  # if absent, it follows from the group's size


class StatedPrior(StoredBelief):
    benchmark: str | None = None


Kind = TypeVar("Kind", bound=StoredBelief)


class PriorFile(Stored):
    format: int = 1
    kind: Literal["priors", "locked priors"]
    bayesie: str
    locked_on: str | None = None
    fingerprint: str | None = None
    beans_sha256: list[str]
    notes: list[str]
    note_messages: list[Words] = []  # the notes again, as they can be translated
    priors: list[StoredPrior]
    stated: list[StatedPrior] = []


class PriorContents(NamedTuple):
    priors: Sequence[Prior]
    notes: Sequence[str]
    sources: Sequence[str]
    locked: tuple[str, str] | None = None


def _fingerprint(content: dict[str, object]) -> str:
    """SHA-256 of all else in the file, in a form that spacing and line endings do not change."""
    rest = {name: value for name, value in content.items() if name != "fingerprint"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def require_replaceable(path: Path) -> None:
    """Only a prior file that is not locked may be saved over."""
    if not path.exists():
        return
    opening = path.read_bytes() if path.is_file() else b""
    if b'"locked priors"' in opening:
        raise InputError(f"{path} holds locked priors, and is never overwritten. Choose another name.")
    if b'"beans_sha256"' not in opening:
        raise InputError(f"{path} is not a prior file that bayesie wrote, and was left alone. Choose another name.")


def _stored(kind: type[Kind], prior: Prior) -> Kind:
    components = [Component(weight=w, loc=m, scale=s, shape=a) for w, m, s, a in np.array(prior.parts).T]
    about = {name: getattr(prior, name) for name in kind.model_fields if hasattr(prior, name)}
    return kind.model_validate(about | {"components": components})


def _parts(prior: StoredBelief, path: Path) -> Parts:
    parts = Parts(*np.array([[c.weight, c.loc, c.scale, c.shape] for c in prior.components]).T)
    if abs(parts.weight.sum() - 1) > 1e-9:
        raise InputError(
            f"{path.name}: the weights for '{prior.outcome}', '{prior.group}' add up to "
            f"{parts.weight.sum():g}, not 1. Fit the priors again."
        )
    return parts


def write_prior_file(path: Path, contents: PriorContents, lock: bool) -> None:
    require_replaceable(path)
    content = json.loads(
        PriorFile(
            kind="locked priors" if lock else "priors",
            bayesie=version("bayesie"),
            locked_on=datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M UTC") if lock else None,
            beans_sha256=list(contents.sources),
            notes=list(contents.notes),
            note_messages=list(contents.notes),
            priors=[_stored(StoredPrior, prior) for prior in contents.priors if isinstance(prior, ElicitedPrior)],
            stated=[_stored(StatedPrior, prior) for prior in contents.priors if not isinstance(prior, ElicitedPrior)],
        ).model_dump_json()
    )
    content["fingerprint"] = _fingerprint(content) if lock else None
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def read_prior_file(path: Path) -> PriorContents:
    stored = read_stored(path, PriorFile, "prior file")
    locked = None
    if stored.kind == "locked priors" or stored.locked_on or stored.fingerprint:
        if stored.fingerprint != _fingerprint(json.loads(read_text(path))):
            raise InputError(
                f"{path.name} was edited after it was locked: its contents no longer match its fingerprint. "
                "Restore the original, or lock the priors again under a new name and report the change."
            )
        locked = str(stored.locked_on), str(stored.fingerprint)
    elicited = [
        ElicitedPrior(
            _parts(prior, path),
            answers=tuple(prior.answers),
            **prior.model_dump(exclude={"components", "answers", "private"}),
        )
        for prior in stored.priors
    ]
    priors = published(with_privacy(elicited), [prior.group for prior in stored.priors if prior.private is False])
    for stated in stored.stated:
        kind = BenchmarkPrior if stated.benchmark else Curve
        priors.append(kind(_parts(stated, path), **stated.model_dump(exclude={"components"}, exclude_none=True)))
    notes = stored.note_messages if stored.note_messages == stored.notes else stored.notes
    return PriorContents(priors, notes, stored.beans_sha256, locked)
