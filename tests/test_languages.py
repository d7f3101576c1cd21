"""The whole report in another language."""

import html
import io
import re
import runpy
from pathlib import Path
from string import Formatter

import docx
import openpyxl
import pandas as pd
import pytest
from babel.messages import Catalog, pofile
from every_design import records
from simulated import trial
from toy_design import before_and_after

import bayesie as bi
from bayesie.effect import stored
from bayesie.effect.messages import say_counted, speaking
from bayesie.effect.wording import number, p_value
from bayesie.report import languages
from bayesie.report.languages import language_called

ROOT = Path(__file__).parent.parent
MESSAGES = [message for message in runpy.run_path(str(ROOT / ".ci/messages.py"))["extracted"]() if message.id]
USERS_WORDS = {
    *("Visits", "Texts", "None"),
    "Books",
    "Cash",
    "visits",
    "texts",
    "none",
    "took",
    "sex",
    "unit",
    "arm",
    "discounted",
    "sum",
    "of",
    "ambos",
    "books",
    "cash",
}
SAME_IN_ANY_LANGUAGE = {
    *("ITT", "ATE", "ATT", "LATE", "AIPW", "AUTOC", "Qini", "Holm", "HC", "CR", "Anderson", "Rubin", "EVPPI")
}


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def blanks(template):
    return {(name, number_format) for _, name, number_format, _ in Formatter().parse(template) if name}


def visible(path):
    """The page's text, with that of its figures and their alternatives."""
    page = re.sub(r"<(style|script).*?</\1>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    alternatives = re.findall(r'aria-label="(.*?)"', page)
    return html.unescape(" ".join([re.sub(r"<[^>]*>", " ", page), *alternatives]))


@pytest.mark.parametrize("code", languages.language_codes()[1:])
def test_every_message_is_translated_with_the_same_blanks(code):
    with (languages.LOCALES / f"{code}.po").open("rb") as file:
        catalogue = {message.id: message for message in pofile.read_po(file) if message.id}
    assert set(catalogue) == {message.id for message in MESSAGES}, "Run `make messages`."
    for english, message in catalogue.items():
        assert not message.fuzzy, english
        for translation in forms(message.string):
            assert translation, english
            assert blanks(translation) == blanks(forms(english)[-1]), english


@pytest.mark.slow
def test_one_new_catalogue_leaves_no_english_in_any_designs_report(tmp_path, monkeypatch):
    catalogue = Catalog(locale="bg")
    for message in MESSAGES:
        scrambled = [re.sub(r"(\{.*?\})|[A-Za-z.]", lambda match: match[1] or "ж", text) for text in forms(message.id)]
        catalogue.add(message.id, tuple(scrambled) if message.pluralizable else scrambled[0]).flags.clear()
    with (tmp_path / "bg.po").open("wb") as file:
        pofile.write_po(file, catalogue)
    monkeypatch.setattr(languages, "LOCALES", tmp_path)
    kinds = set()
    for name, record in records().items():
        out = tmp_path / name
        bi.write_report(record.model_copy(update={"versions": {}}), out, language="bg")
        kinds |= set(re.findall(r'"kind": "([A-Z]\w+)"', (out / "results.json").read_text(encoding="utf-8")))
        cells = [cell.value for sheet in openpyxl.load_workbook(out / "table.xlsx") for row in sheet for cell in row]
        word = docx.Document(out / "table.docx")
        texts = [visible(out / "report.html"), visible(out / "brief.html")]
        texts += [cell.text for table in word.tables for row in table.rows for cell in row.cells]
        text = " ".join([*texts, *(cell for cell in cells if isinstance(cell, str))])
        text = re.sub(r"Iacovone.*?93\(5\)", "", text)
        text = text.replace("'control'", "")  # quoted as the name by which a script asks for a factorial's arm
        assert set(re.findall(r"[A-Za-z]{2,}", text)) - USERS_WORDS - SAME_IN_ANY_LANGUAGE == set(), name
        assert re.findall(r".{20}\d\.\d.{20}", text) == [], name
    assert set(stored._KINDS) - kinds == {"CarriedOver", "Changes", "Tornado"}


def test_the_command_writes_the_whole_report_in_spanish(study, cli, tmp_path):
    path = study(top="drop = { s = [0] }")
    cli("run", path, "--language", "ES")
    report = visible(tmp_path / "report/report.html")
    for words in ("Comprobaciones", "Se usaron las 190 filas", "Se excluyeron 10 filas", "por un modelo de lenguaje"):
        assert words in report
    assert not re.search(r"\b(the|and|of|with|is)\b", report)
    assert '<html lang="es">' in (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert "Intervalo del 95" in (tmp_path / "report/table.tex").read_text(encoding="utf-8")
    assert (tmp_path / "report/figures/y-el-efecto-antes-y-después-de-los-datos.svg").is_file()
    assert "report-en.html" in cli("report", "report", "--language", "en")
    assert "All 190 rows used" in visible(tmp_path / "report/report-en.html")
    assert visible(tmp_path / "report/report.html") == report
    assert "Choose from 'en', 'es'" in cli("report", "report", "--language", "klingon", code=1)


def test_a_new_design_reaches_the_report_in_both_languages(tmp_path):
    data = trial(1500)
    evidence = before_and_after(data, "y", "x")
    programme = bi.Programme(cost=1, value_per_unit=10)
    record = bi.evaluate(evidence, {"a": bi.Normal(0, 1)}, programme=programme)
    assert record.analyses[0].frequentist.estimate == pytest.approx((data.y - data.x).mean())
    expected = {
        "en": ("All 1,500 rows used", "earlier trend would have continued", "Effects across the distribution"),
        "es": (
            "Se usaron las 1.500 filas",
            "tendencia anterior habría continuado",
            "Efectos a lo largo de la distribución",
        ),
    }
    for language, (check, caveat, figure) in expected.items():
        report = visible(bi.write_report(record, tmp_path / language, language=language))
        assert check in report
        assert caveat in report
        assert "y (before_and_after)" in report
        assert figure in report
        assert bi.read_record(tmp_path / language) == record


def test_numbers_and_plurals_follow_the_language():
    with speaking(language_called("es")):
        assert number(-1234.56, 1) == "−1.234,6"
        assert p_value(0.0004) == "p < 0,001"
        assert [say_counted("{n:,} row", "{n:,} rows", n) for n in (1, 2000)] == ["1 fila", "2.000 filas"]
    assert number(-0.004, 1) == "0.0"


def test_users_text_is_neither_translated_nor_filled_in(tmp_path):
    data = trial().rename(columns={"x": "{rows}"}).assign(**{"{rows}": lambda f: f["{rows}"].mask(f.index < 3)})
    evidence = bi.itt(data, "y", "d", covariates="{rows}", label="Chance")
    report = visible(bi.write_report(bi.evaluate(evidence, title="Results"), tmp_path, language="es"))
    assert "3 con '{rows}' en blanco" in report
    assert "Chance" in report
    assert "Results" in report


def test_notes_on_beans_are_translated_from_a_locked_file(tmp_path):
    frame = pd.DataFrame({"respondent": "A", "outcome": "y", "bin": ["0 to 1", "1 to 2"], "beans": [5, 5]})
    bi.fit_priors(bi.read_beans(frame)).save(tmp_path / "locked.json", lock=True)
    record = bi.evaluate(bi.itt(trial(), "y", "d"), bi.read_priors(tmp_path / "locked.json"))
    assert "No hay columna de grupo" in visible(bi.write_report(record, tmp_path / "out", language="es"))


def test_a_figures_ticks_keep_its_language():
    figure = bi.draw(bi.Normal(0, 0.1), language="es")
    figure.savefig(io.BytesIO())
    assert "0,2" in [label.get_text() for label in figure.axes[0].get_xticklabels()]


def test_a_designs_own_results_are_drawn_in_spanish(tmp_path):
    evidence = bi.itt(trial(200), "y", "d", covariates="x")
    assert "Covariable" in bi.draw(evidence, tmp_path / "checks.html", language="es").read_text(encoding="utf-8")
