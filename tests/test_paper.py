"""The tables for a paper, in LaTeX, Excel and Word. All is made up."""

import subprocess

import docx
import openpyxl
import pytest
from every_design import records
from simulated import trial

import bayesie as bi
from bayesie.report.paper.latex import latex
from bayesie.report.paper.tables import paper_tables
from bayesie.report.views.analysis import whole_sample_views

DATA = trial(400).assign(won=lambda frame: frame.y > 0, income=lambda frame: 9000 + 2000 * frame.y)
ESTIMATES = [bi.itt(DATA, outcome, "d", strata="s", covariates="x") for outcome in ("income", "won")]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    record = bi.evaluate(bi.family("both", ESTIMATES, index="none"), {"experts": bi.Normal(0.1, 0.1, units="sd")})
    return bi.write_report(record, tmp_path_factory.mktemp("paper")).parent


def test_excel_holds_the_unrounded_numbers(out):
    book = openpyxl.load_workbook(out / "table.xlsx")
    assert book.sheetnames == ["Results", "Balance"]
    rows = {label: cells for label, *cells in book["Results"].iter_rows(values_only=True)}
    income, won = ESTIMATES
    assert rows["Effect"] == pytest.approx([income.estimate, 100 * won.estimate])
    assert rows["Standard error"] == pytest.approx([income.se, 100 * won.se])
    assert rows["Control mean"] == pytest.approx(DATA.query("d == 0")[["income", "won"]].mean() * [1, 100])
    assert rows["N"] == [400, 400]
    assert rows["p"] == pytest.approx([income.p_value, won.p_value])
    assert all(isinstance(q, float) for q in rows["Sharpened q"])
    assert rows["Posterior mean"][0] == pytest.approx(bi.update(income, bi.Normal(0.1, 0.1, units="sd")).mean())
    balance = {label: cells for label, *cells in book["Balance"].iter_rows(values_only=True)}
    assert balance["x"][:2] == pytest.approx(DATA.groupby("d").x.mean())


def test_word_and_latex_show_the_same_digits_which_follow_the_error(out):
    document = docx.Document(out / "table.docx")
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    income, won = ESTIMATES
    assert rows[2] == ["Effect", f"{round(income.estimate, -1):,.0f}", f"{100 * won.estimate:.1f}"]
    assert rows[3] == ["", f"({round(income.se, -1):.0f})", f"({100 * won.se:.1f})"]
    assert " & ".join(rows[2]) + " \\\\\n" + " & ".join(rows[3]) in (out / "table.tex").read_text(encoding="utf-8")
    assert len(document.inline_shapes) == 1
    text = " ".join(paragraph.text for paragraph in document.paragraphs)
    assert "Anderson (2008). Multiple inference" in text
    assert "Stone" not in text
    assert income.method in text


@pytest.mark.slow
def test_the_latex_of_every_design_compiles_within_the_page(tmp_path):
    awkward = bi.evaluate(bi.from_estimate(1, 1, label="50% & $_x$ \\bad{ [1] ~^ ≥ año"), title="#1", note="a\nb")
    tables = [
        latex(record, paper_tables(record, whole_sample_views(record))) for record in (awkward, *records().values())
    ]
    preamble = r"\documentclass{article}\usepackage[margin=1in]{geometry}\usepackage{booktabs,longtable}"
    (tmp_path / "paper.tex").write_text(
        "\n".join([preamble, r"\begin{document}", *tables, r"\end{document}"]), encoding="utf-8"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1500:]
    assert b"Overfull \\hbox" not in done.stdout
