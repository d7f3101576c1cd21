"""Finding the view of a result."""

from collections.abc import Iterable
from functools import singledispatch

from bayesie.effect.checks import Check
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import together, translated
from bayesie.effect.stored import Result
from bayesie.effect.units import Outcome
from bayesie.effect.wording import with_aside
from bayesie.errors import InputError
from bayesie.report.exhibits import Exhibit, Section, Text
from bayesie.report.labels import capitalised, supplement_label


@singledispatch
def view(result: Result, outcome: Outcome) -> list[Section]:
    """A result's tables, charts and sentences. A section with no title goes under the heading that holds the result."""
    raise InputError(f"There is no view of a {result.kind}. Import the module that registers one.")


def exhibits_of(result: Result | None, outcome: Outcome) -> list[Exhibit]:
    return [exhibit for section in view(result, outcome) for exhibit in section.exhibits] if result else []


def untitled(*exhibits: Exhibit) -> list[Section]:
    return [Section(exhibits=list(exhibits))]


def supplement_sections(supplement: Supplement) -> list[Section]:
    """Its sections, each with the outcome and arm that it is about."""
    sections = []
    for section in view(supplement.result, supplement.outcome or Outcome()):
        title = section.title
        if supplement.outcome:
            title = together([title, supplement_label(supplement)], ": ")
        elif supplement.arm:
            title = with_aside(title, supplement.arm.label)
        sections.append(Section(title=title, exhibits=section.exhibits))
    return sections


def check_exhibits(checks: Iterable[Check], outcome: Outcome) -> list[Exhibit]:
    """For checks that stand in the text, and not in an analysis's table."""
    exhibits: list[Exhibit] = []
    for check in checks:
        exhibits.append(Text(text=check_in_words(check), alert=not check.passed))
        exhibits += exhibits_of(check.result, outcome)
    return exhibits


def check_in_words(check: Check) -> str:
    return f"{capitalised(translated(check.name))}: {check.message}"
