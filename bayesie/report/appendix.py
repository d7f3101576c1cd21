"""The appendix that goes with locked priors into a pre-analysis plan."""

from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.priors import Priors
from bayesie.elicitation.summary import summarise_beans
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.views.beans import beans_figure, fits_table

MOST_HASHES = 5


def appendix_sections(priors: Priors, file_name: str, note: str) -> list[Section]:
    sections = [Section(title="Statement", exhibits=_statement(priors, file_name, note))]
    for outcome in priors.outcomes:
        groups = priors.for_outcome(outcome)
        beliefs = summarise_beans(groups)
        sections.append(
            Section(title=outcome, exhibits=[beans_figure(beliefs), fits_table(beliefs), _parameters(groups)])
        )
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
        Text(
            text="Respondents placed beans in bins. Within each group, every respondent counts equally. Each curve "
            "maximises the expected log density under the pooled histogram. The analysis will use exactly the "
            "parameters below."
        ),
    ]
    statement += [Text(text=f"SHA-256 of a bean file: {digest}") for digest in priors.sources[:MOST_HASHES]]
    if len(priors.sources) > MOST_HASHES:
        statement.append(Text(text="The hashes of the other bean files are in the locked file."))
    return statement + [Text(text=text) for text in priors.notes if text != note]


def _parameters(groups: dict[str, ElicitedPrior]) -> Table:
    rows = [
        [group, *(f"{value:.6g}" for value in component)]
        for group, prior in groups.items()
        for component in zip(*prior.parts, strict=True)
    ]
    return Table(title="Skew-normal components", columns=["Group", "Weight", "Location", "Scale", "Shape"], rows=rows)
