"""`results.json`: all that a run found, from which every report is drawn without refitting."""

import re
from os import PathLike
from pathlib import Path
from typing import Literal

from bayesie.data.stored import read_stored
from bayesie.data.writing import csv_text
from bayesie.decision.benefits import Better, CostBasis
from bayesie.decision.cases import Case
from bayesie.effect.exhibits import Check, Section, Stored
from bayesie.errors import InputError
from bayesie.inference.posterior import Diagnostics

FILE = "results.json"
FLAT = "flat"  # the name of the flat prior


class Summary(Stored):
    """A mean or estimate, its SD or standard error, and a 95% interval, in the outcome's own units."""

    estimate: float
    sd: float
    lower: float
    upper: float
    prob_cost_effective: float | None = None  # absent without a threshold
    prob_benefit: float | None = None


class Update(Stored):
    """One prior and its posterior. The flat prior has no `before`."""

    prior: str
    before: Summary | None = None
    after: Summary
    case: Case | None = None
    narrowing: float | None = None  # the share by which the prior shortened the interval
    conflict_p: float | None = None
    robust: Summary | None = None  # given only where prior and data conflict
    uncapped: Summary | None = None  # the posterior without winsorising
    engine: str
    diagnostics: Diagnostics | None = None


class ScaleFree(Stored):
    """Beside an asinh with zeros: the log of the ratio of means, or else the effect on the mean, on the data alone."""

    as_ratio: bool
    summary: Summary


class Analysis(Stored):
    """One effect. A `part`, such as a subgroup, is reported in a table and not on the first screen."""

    analysis: str
    outcome: str
    label: str
    part: str | None = None
    estimand: str | None
    estimand_words: str
    method: str
    model: str
    reader_units: str
    reader_scale: float
    n: int | None
    df: float
    p_value: float | None
    control_mean: float | None
    better: Better
    threshold: float | None
    threshold_source: Literal["study", "break_even", "respondents"] | None
    frequentist: Summary
    updates: list[Update]
    caveat: str | None = None
    withheld: str | None = None
    capped: tuple[float, float] | None = None  # the quantiles at which the outcome was winsorised
    scale_free: ScaleFree | None = None
    checks: list[Check]
    sections: list[Section]


class Payoff(Stored):
    """The decision under one prior."""

    prior: str
    prob_cost_effective: float
    expected_net_benefit: float
    net_benefit_interval: tuple[float, float]
    benefit_cost_ratio: float
    benefit_cost_interval: tuple[float, float]
    break_even: float | None
    loss_if_scaled_up: float
    loss_if_stopped: float
    evpi: float
    uncapped: "Payoff | None" = None  # the same without winsorising


class Money(Stored):
    """Whether the programme pays, counting the benefits of `outcomes`."""

    arm: str | None = None  # named only if the trial has several
    design: str | None = None  # named unless it is the trial
    outcomes: list[str]
    uncounted: list[str] = []  # outcomes with a money value that this appraisal has no estimate for
    currency: str
    cost: float  # the mean, for each participant
    participants: float | None
    assumptions: str
    caveats: list[str] = []
    payoffs: list[Payoff]
    cost_per: CostBasis | None = None
    take_up: float | None = None  # the share whom the offer makes take part
    if_taking_part: list[Payoff] = []  # where the study does not say whom the cost is for


class Variation(Stored):
    """Whether an effect clearly differs between people: by a column's groups, or else by any covariates."""

    label: str
    differs: bool
    by: str | None = None
    most: str | None = None  # the groups that gain most and least
    least: str | None = None


class Record(Stored):
    format: int = 2
    title: str
    note: str
    language: Literal["en", "es"]
    engine: str
    seed: int
    inputs: dict[str, str]  # SHA-256 hashes
    versions: dict[str, str]
    locked: tuple[str, str] | None = None  # the date and fingerprint of locked priors
    notes: list[str] = []
    money: list[Money] = []
    analyses: list[Analysis]
    variation: list[Variation] = []
    sections: list[Section] = []

    def to_json(self) -> str:
        """Indented, but with each list of numbers on one line."""
        return re.sub(r"\n *(?=[-\d\]])", "", self.model_dump_json(indent=1)) + "\n"

    def effects_csv(self) -> str:
        rows = []
        for one in self.analyses:
            entries: list[tuple[str, str, Summary | None]] = [("frequentist", "", one.frequentist)]
            for update in one.updates:
                entries += [("prior", update.prior, update.before), ("posterior", update.prior, update.after)]
            name = one.analysis if one.part is None else f"{one.analysis}: {one.part}"
            for kind, prior, summary in entries:
                if summary:
                    about = [one.threshold, one.estimand, one.n, one.withheld or one.caveat, self.note]
                    rows.append([name, one.outcome, kind, prior, *summary.model_dump().values(), *about])
        about_columns = ["threshold", "estimand", "n", "caveat", "note"]
        return csv_text(["analysis", "outcome", "kind", "prior", *Summary.model_fields, *about_columns], rows)


def read_record(path: str | PathLike[str]) -> Record:
    """Open `results.json`, or the folder that holds it."""
    path = Path(path)
    if path.is_dir() and not (path / FILE).exists():
        raise InputError(f"{path} holds no {FILE}. Give the folder that `bayesie run` wrote to.")
    return read_stored(path / FILE if path.is_dir() else path, Record, "record of results")
