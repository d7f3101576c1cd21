"""The main table for a paper, as LaTeX and as Excel."""

import io
import math
from collections.abc import Sequence

from bayesie.report.reading import Reading

_LATEX = str.maketrans({
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "−": "$-$", "–": "--",
    "≈": r"$\approx$", "∞": r"$\infty$", "±": r"$\pm$", "×": r"$\times$", "²": r"$^2$", "≥": r"$\geq$", "≤": r"$\leq$",
    "\n": " ", "\r": " ",
})  # fmt: skip


def _heading(reading: Reading) -> str:
    return reading.analysis.label + (f" ({reading.units})" if reading.units else "")


def _notes(reading: Reading) -> str:
    one = reading.analysis
    size = f"; n = {one.n:,}" if one.n else ""
    return one.withheld or f"{one.method}{size}. {reading.question}. {one.caveat or ''}".strip()


def latex(title: str, note: str, readings: Sequence[Reading]) -> str:
    def row(*cells: str) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    def across(text: str, style: str) -> str:
        return rf"\multicolumn{{5}}{{p{{0.9\linewidth}}}}{{{style} {text.translate(_LATEX)}}} \\"

    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        r"\begin{longtable}{lrrrr}",
        rf"\caption{{{title.translate(_LATEX)}}} \\",
        r"\toprule",
        row("", "Effect", "SD or SE", "95% interval", "Chance"),
    ]
    for reading in readings:
        lines += [r"\midrule", across(_heading(reading), r"\bfseries")]
        lines += [] if reading.analysis.withheld else [row(*cells[:5]) for cells in reading.table().rows]
        lines.append(across(_notes(reading), r"\footnotesize"))
    lines += [r"\bottomrule", *([across(note, r"\footnotesize")] if note else []), r"\end{longtable}"]
    return "\n".join(lines) + "\n"


def excel(title: str, note: str, readings: Sequence[Reading]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet, bold = book.add_worksheet("Results"), book.add_format({"bold": True})
        sheet.set_column(0, 0, 44)
        sheet.set_column(1, 4, 13, book.add_format({"num_format": "#,##0.00#"}))
        sheet.set_column(5, 5, 13, book.add_format({"num_format": "0%"}))
        sheet.write_string(0, 0, title, bold)
        sheet.write_string(1, 0, note)
        sheet.write_row(2, 0, ["", "Effect", "SD or SE", "95% lower", "95% upper", "Chance"], bold)
        at = 3
        for reading in readings:
            sheet.write_string(at, 0, _heading(reading), bold)
            for label, summary, _, _ in [] if reading.analysis.withheld else reading.rows():
                at += 1
                values = [reading.scale * x for x in (summary.estimate, summary.sd, summary.lower, summary.upper)]
                sheet.write_string(at, 0, label)
                sheet.write_row(
                    at, 1, [*(x if math.isfinite(x) else "unbounded" for x in values), reading.clears(summary)]
                )
            sheet.write_string(at + 1, 0, _notes(reading))
            at += 3
    return buffer.getvalue()
