"""The forms, but for the board, and what prints on one page."""

from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from conftest import STUDY as TRIAL
from pyxform.xls2xform import convert
from simulated import trial

import bayesie as bi
from bayesie.commands.elicit import write_forms
from bayesie.designs.shared.variation import Variation
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import speaking
from bayesie.effect.units import Outcome
from bayesie.elicitation.forms.questionnaire import packaged_wording, read_wording
from bayesie.elicitation.grids import suggest_edges
from bayesie.report.brief import brief_values
from bayesie.report.languages import language_called
from bayesie.report.pages import Page
from bayesie.report.views.analysis import AnalysisView
from bayesie.report.views.choice import who_benefits
from bayesie.report.views.money import MoneyView
from bayesie.study.inputs import Inputs
from bayesie.study.runner import run_study

STUDY = """title = '</script><script>window.broken = 1</script> ${x}'
data = "data.csv"
[elicitation]
groups = ["academics", "=1+1"]
[[outcome]]
name = "exports"
label = "exports"
[outcome.grid]
question = '<b>50% & $_x$</b> ${group}'
units = "pp"
edges = [-5, 0, 2.5, 5]
beans = 8
"""
GRID = bi.Grid("exports", [-5, 0, 2.5, 5], "pp", 8)


@pytest.fixture
def forms(study, tmp_path):
    write_forms(study(text=STUDY), tmp_path / "forms")
    return tmp_path / "forms"


def test_the_card_and_the_brief_each_print_on_one_page(browser, forms, study):
    path = study()
    bi.run(path, out=forms)
    for name in ("card.html", "brief.html"):
        page = browser.new_page()
        page.goto((forms / name).as_uri())
        assert page.pdf(format="A4").count(b"/Type /Page\n") == 1 and not page.evaluate("window.broken")


def test_a_crowded_brief_still_prints_on_one_page(browser, study):
    path = study(
        '[decision]\ncost = 1\nparticipants = 100000\ncurrency = "USD"',
        top='language = "es"',
        text=TRIAL + "value_per_unit = 5\n",
    )
    record = run_study(Inputs(path))[0]
    (analysis,) = record.analyses
    (money,) = record.money
    outcome = replace(analysis.outcome, label="Ingreso mensual del hogar a los dos años", units="pp")
    for caveat, arms in ((None, 0), (None, 4), ("assumes", 2)):
        changes = {"outcome": outcome, "caveat": caveat, "arm_label": "visitas domiciliarias"}
        with speaking(language_called("es")):
            views = [AnalysisView(analysis.model_copy(update=changes))] * 20
            options = [MoneyView(money.model_copy(update={"benefits": money.benefits * 3}), views)] * arms
            looks = who_benefits([Supplement(outcome=outcome, result=Variation(differs=True))] * arms)
            values = brief_values(["Programa", "Simulated"], views, options, looks)
            Page(path.parent, "Simulated").write("brief.html", {"title": "Programa", "main_figure": None, **values})
        page = browser.new_page()
        page.goto((path.parent / "brief.html").as_uri())
        assert page.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_forms_use_stata_labels_and_say_when_there_are_none(study, tmp_path):
    text = 'data = "data.dta"\n[[outcome]]\nname = "y"\n[outcome.grid]\nedges = [0, 1]'
    path = study(text=text)
    assert "will see 'y' as written" in write_forms(path, tmp_path)[-1]
    pd.DataFrame({"y": [1, 2]}).to_stata(path.parent / "data.dta", variable_labels={"y": "Days ill"})
    assert "as written" not in write_forms(path, tmp_path)[-1] and "Days ill" in (tmp_path / "card.html").read_text()


def test_the_xlsform_is_valid_checks_the_total_and_its_export_is_read(forms, tmp_path):
    xform = ElementTree.fromstring(convert(forms / "xlsform.xlsx").xform)
    binds = {
        bind.get("nodeset").removeprefix("/data/"): bind for bind in xform.iter("{http://www.w3.org/2002/xforms}bind")
    }
    assert "!= 8" in binds["exports_check"].get("relevant") and binds["exports_check"].get("required") == "true()"
    assert (
        len(list(xform.iter("{http://www.w3.org/2002/xforms}output"))) == 1
    )  # the total, and nothing from users' text
    answers = {
        "respondent": "A",
        "group": "academics",
        "exports_grid/exports_2": 5,
        "exports_grid/exports_3": 3,
        "exports_total": 8,
        "exports_threshold": 1.5,
    }
    pd.DataFrame([{name.replace("/", "-"): answers.get(name) for name in binds}]).to_csv(
        tmp_path / "export.csv", index=False
    )
    answer = bi.read_beans(tmp_path / "export.csv", grids=GRID).responses[0].answer
    assert (answer.beans, answer.threshold) == ((0, 5, 3, 0, 0), 1.5)


def test_typed_cards_are_read_and_never_overwritten(forms, study):
    book = openpyxl.load_workbook(forms / "entry.xlsx")
    for column, value in zip("ABDEI", ["A", "academics", 5, 3, 2], strict=True):
        book.active[f"{column}2"] = value
    book.save(forms / "entry.xlsx")
    write_forms(study(text=STUDY), forms)
    (response,) = bi.read_beans(forms / "entry.xlsx").responses
    assert (response.units, response.answer.bins, response.answer.beans, response.answer.threshold) == (
        "pp",
        GRID.bins,
        (0, 5, 3, 0, 0),
        2,
    )


def test_spanish_and_translations(study, tmp_path):
    (tmp_path / "es.toml").write_text(packaged_wording("es"), encoding="utf-8")
    assert read_wording("en", tmp_path / "es.toml") == read_wording("es")  # so it has every line, with the same blanks
    write_forms(study(text=STUDY), tmp_path, "es")
    assert "2,5 a 5" in (tmp_path / "card.html").read_text(encoding="utf-8")
    (tmp_path / "es.toml").write_text('remaining = "Il reste {haricots}"')
    with pytest.raises(bi.InputError, match="words in braces"):
        read_wording("en", tmp_path / "es.toml")


def test_edges_are_suggested_from_baseline_data(study, tmp_path):
    path = study(
        text=STUDY.replace("edges = [-5, 0, 2.5, 5]", 'baseline_column = "y"'), data=trial().assign(y=lambda f: f.y > 0)
    )
    with pytest.raises(bi.InputError, match=r"edges = \[-15, -10, -5, 0, 5, 10, 15, 20, 25\]"):
        write_forms(path, tmp_path)


def test_suggested_edges_reach_further_on_the_good_side():
    higher, lower = (suggest_edges(Outcome(control_sd=10), "", better) for better in ("higher", "lower"))
    assert (higher, lower) == (list(range(-3, 6)), list(range(-5, 4)))
