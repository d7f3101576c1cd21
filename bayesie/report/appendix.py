"""The appendix that goes with locked priors into a pre-analysis plan."""

from collections.abc import Sequence

from bayesie.data.cells import key
from bayesie.effect.benchmarks import ECONOMICS, BenchmarkPrior
from bayesie.effect.priors import Prior
from bayesie.effect.units import units_in_words
from bayesie.effect.wording import with_aside
from bayesie.elicitation.priors import Priors
from bayesie.elicitation.summary import summarise_beans
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.views.beans import beans_figure, fits_table

MOST_HASHES = 5


def appendix_sections(priors: Priors, file_name: str, note: str) -> list[Section]:
    sections = [Section(title="Statement", exhibits=_statement(priors, file_name, note))]
    for outcome in priors.outcomes:
        exhibits: list[Exhibit] = []
        if groups := priors.elicited(outcome):
            beliefs = summarise_beans(groups)
            exhibits = [beans_figure(beliefs), fits_table(beliefs)]
        of_outcome = [prior for prior in priors.everything if key(prior.outcome) == key(outcome)]
        sections.append(Section(title=outcome, exhibits=[*exhibits, _parameters(of_outcome)]))
    return sections


def _statement(priors: Priors, file_name: str, note: str) -> list[Exhibit]:
    date, fingerprint = priors.locked or ("", "")
    statement: list[Exhibit] = [
        Text(
            text=f"These priors were locked on {date}, in the file {file_name}. Its SHA-256 fingerprint is "
            f"{fingerprint}."
        ),
        Text(
            text="The fingerprint proves that the priors have not changed. It proves the date only once it has been "
            "lodged with a registry: the date above comes from the clock of the computer that made the file.",
            alert=True,
        ),
        Text(text="The analysis will use exactly the parameters below."),
    ]
    if any(prior.elicited for prior in priors.everything):
        text = "Respondents placed beans in bins. Within each group, every respondent counts equally."
        statement.append(Text(text=f"{text} Each curve follows the pooled histogram."))
    statement += [Text(text=f"SHA-256 of a bean file: {digest}") for digest in priors.sources[:MOST_HASHES]]
    if len(priors.sources) > MOST_HASHES:
        statement.append(Text(text="The hashes of the other bean files are in the locked file."))
    return statement + [Text(text=text) for text in priors.notes if text != note]


def _parameters(priors: Sequence[Prior]) -> Table:
    rows = [
        [_whose(prior), *(f"{value:.6g}" for value in component), _units(prior)]
        for prior in priors
        for component in zip(*prior.parts, strict=True)
    ]
    headings = ["Prior", "Weight", "Location", "Scale", "Shape", "Units"]
    return Table(title="Skew-normal components", columns=headings, rows=rows)


def _whose(prior: Prior) -> str:
    return with_aside(str(prior.group), ", ".join([*prior.arms, *([f"round {prior.round}"] if prior.round else [])]))


def _units(prior: Prior) -> str:
    if isinstance(prior, BenchmarkPrior) and prior.benchmark == ECONOMICS:
        return "the estimate's standard errors"
    return units_in_words(prior.units)
