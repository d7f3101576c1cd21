"""A record's findings as lines for a terminal."""

from collections.abc import Iterator

from bayesie.effect.wording import with_aside
from bayesie.evaluation.record import Record
from bayesie.report.labels import prior_label
from bayesie.report.views.analysis import AnalysisView, whole_sample_views
from bayesie.report.views.choice import choice, comparison_among
from bayesie.report.views.money import money_views
from bayesie.report.views.registry import check_in_words


def findings_in_lines(record: Record) -> Iterator[str]:
    analyses = whole_sample_views(record)
    options = money_views(record, analyses)
    if best := choice(options, comparison_among(record.supplements)):
        yield f"\n{best}"
    for option in options:
        yield f"\n{option.heading}."
        yield from (f"  {line}" for line in (*option.paragraphs, *option.caveats))
    for view in analyses:
        yield f"\n{view.label}. {view.headline}."
        yield from (f"  {line}" for line in _details(view))


def _details(view: AnalysisView) -> Iterator[str]:
    analysis = view.analysis
    yield view.finding
    if analysis.updates:
        chances = [with_aside(view.chance(update.after), prior_label(update.prior)) for update in analysis.updates]
        yield f"{view.question}: {', '.join(chances)}."
    yield from filter(None, [*view.disclosures, view.benchmark])
    yield from view.cases
    if analysis.caveat and not analysis.withheld:
        yield analysis.caveat
    for check in analysis.checks:
        if not check.passed or check.values.get("dropped") or check.values.get("labelled"):
            yield check_in_words(check)
