"""The main table for a paper, as LaTeX and as Excel."""

import io
import math
from collections.abc import Sequence

from bayesie.effect.messages import say, together
from bayesie.effect.wording import whole, with_aside
from bayesie.report.views.analysis import AnalysisView, Row, number_headings

_LATEX = str.maketrans({
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "−": "$-$", "–": "--",
    "≈": r"$\approx$", "∞": r"$\infty$", "±": r"$\pm$", "×": r"$\times$", "²": r"$^2$", "≥": r"$\geq$", "≤": r"$\leq$",
    "\n": " ", "\r": " ",
})  # fmt: skip


def _heading(view: AnalysisView) -> str:
    return with_aside(view.label, view.units)


def _notes(view: AnalysisView) -> str:
    analysis = view.analysis
    if analysis.withheld:
        return analysis.withheld
    method = f"{analysis.method}; n = {whole(analysis.n)}" if analysis.n else analysis.method
    facts = together([method, *view.further_tests], "; ")
    return together([f"{facts}.", f"{view.question}.", view.bounds, analysis.caveat or ""])


def _rows(view: AnalysisView) -> list[Row]:
    return [] if view.analysis.withheld else view.rows()


def latex(title: str, note: str, views: Sequence[AnalysisView]) -> str:
    def row(*cells: str) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    def across(text: str, style: str) -> str:
        return rf"\multicolumn{{5}}{{p{{0.9\linewidth}}}}{{{style} {text.translate(_LATEX)}}} \\"

    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        r"\begin{longtable}{lrrrr}",
        rf"\caption{{{title.translate(_LATEX)}}} \\",
        r"\toprule",
        row(*number_headings()),
    ]
    for view in views:
        lines += [r"\midrule", across(_heading(view), r"\bfseries")]
        lines += [row(*view.numbers(result)) for result in _rows(view)]
        lines.append(across(_notes(view), r"\footnotesize"))
    lines += [r"\bottomrule", *([across(note, r"\footnotesize")] if note else []), r"\end{longtable}"]
    return "\n".join(lines) + "\n"


def excel(title: str, note: str, views: Sequence[AnalysisView]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet = book.add_worksheet(say("Results"))
        bold = book.add_format({"bold": True})
        sheet.set_column(0, 0, 44)
        sheet.set_column(1, 4, 13, book.add_format({"num_format": "#,##0.00#"}))
        sheet.set_column(5, 5, 13, book.add_format({"num_format": "0%"}))
        sheet.write_string(0, 0, title, bold)
        sheet.write_string(1, 0, note)
        sheet.write_row(
            2, 0, ["", say("Effect"), say("SD or SE"), say("95% lower"), say("95% upper"), say("Chance")], bold
        )
        at = 3
        for view in views:
            sheet.write_string(at, 0, _heading(view), bold)
            for label, summary, *_ in _rows(view):
                at += 1
                values = [view.scale * x for x in (summary.estimate, summary.sd, summary.lower, summary.upper)]
                sheet.write_string(at, 0, label)
                sheet.write_row(
                    at, 1, [*(x if math.isfinite(x) else say("unbounded") for x in values), view.clears(summary)]
                )
            sheet.write_string(at + 1, 0, _notes(view))
            at += 3
    return buffer.getvalue()
