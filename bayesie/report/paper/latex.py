"""The tables as LaTeX, with booktabs."""

from collections.abc import Iterator, Sequence

from bayesie.data.writing import without_controls
from bayesie.evaluation.record import Record
from bayesie.report.paper.model import PaperTable

_LATEX = str.maketrans({
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "−": "$-$", "–": "--",
    "≈": r"$\approx$", "∞": r"$\infty$", "±": r"$\pm$", "×": r"$\times$", "²": r"$^2$", "≥": r"$\geq$", "≤": r"$\leq$",
    "\n": " ", "→": r"$\rightarrow$",
})  # fmt: skip
LABELS = 0.22  # of the line's width
COLUMNS = 0.76


def latex(record: Record, tables: Sequence[PaperTable]) -> str:
    lines = [r"% Needs \usepackage{booktabs,longtable}", "% For labels in other scripts than Latin, use XeLaTeX."]
    for table in tables:
        for page in table.pages():
            lines += _table(page, record.note)
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return without_controls(text).translate(_LATEX)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _table(table: PaperTable, note: str) -> Iterator[str]:
    columns = len(table.headings)
    width = rf"\dimexpr {COLUMNS / max(columns, 2):.3f}\linewidth-2\tabcolsep\relax"
    yield r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}"
    yield rf"\begin{{longtable}}{{@{{}}p{{{LABELS}\linewidth}}{'c' * columns}@{{}}}}"
    yield rf"\caption{{{_escaped(table.title)}}} \\"
    yield r"\toprule"
    yield _row(["", *(rf"\parbox[b]{{{width}}}{{\centering {_escaped(heading)}}}" for heading in table.headings)])
    yield _row(["", *table.numbers])
    yield r"\midrule"
    for line in table.lines:
        if line.cells:
            yield _row(list(map(_escaped, line.texts)))
        else:
            yield rf"\addlinespace\multicolumn{{{columns + 1}}}{{@{{}}l}}{{\textit{{{_escaped(line.label)}}}}} \\*"
    yield r"\bottomrule"
    notes = _escaped(" ".join(filter(None, [table.note, note])))
    span = LABELS + COLUMNS * columns / max(columns, 2)
    yield rf"\multicolumn{{{columns + 1}}}{{@{{}}p{{{span - 0.01:.2f}\linewidth}}@{{}}}}{{{notes}}} \\"
    yield r"\end{longtable}\endgroup"
