"""The report and the brief as their readers meet them: on a laptop, on a phone and on paper. All is made up."""

from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from every_design import records, three_arms
from simulated import trial

import bayesie as bi
from bayesie.decision.cases import Change, classify
from bayesie.report.figures.lettering import USUAL_FONT, fonts_for

LAPTOP = {"width": 1366, "height": 650}
PHONE = {"width": 390, "height": 800}
HOSTILE = "</script><img src=x onerror=alert(1)> ]]> <!-- & \"'\x07"


def fourteen_outcomes():
    rng = np.random.default_rng(1)
    data = trial(400)
    priors = {
        name: bi.Normal(mean, 0.15) for name, mean in (("academics", 0.1), ("policy makers", 0.3), ("firms", 0.5))
    }
    estimates = []
    for number in range(14):
        data["y"] = 0.04 * number * data.d + rng.normal(size=400)
        estimates.append(
            bi.itt(data, "y", "d", strata="s", covariates="x", name=f"y{number}", label=f"Household outcome {number}")
        )
    money = bi.Programme(
        cost=bi.Range(10, 30), value_per_unit={"y3": 60}, years=3, decay=0.1, discount=0.03, participants=9000
    )
    return bi.evaluate(estimates, priors, threshold=0.2, programme=money, permutations=0, note="Simulated data.")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    out = tmp_path_factory.mktemp("reports")
    for name, record in {"fourteen": fourteen_outcomes(), **records()}.items():
        bi.write_report(record, out / name, language="en" if name in ("fourteen", "scales", "long term") else "es")
    return out


def opened(browser, path, viewport=LAPTOP, **options):
    page = browser.new_page(viewport=viewport, **options)
    page.goto(path.as_uri())
    return page


def printed_pages(page):
    return page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n")


def each(folders, name):
    return sorted(folders.glob(f"*/{name}"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "brief.html"])
def test_the_first_screen_has_the_verdict_and_the_chart(browser, folders, name):
    for path in each(folders, name):
        page = opened(browser, path)
        if page.locator(".card").count():
            for part in (".headline", "figure svg"):
                box = page.locator(part).first.bounding_box()
                assert box["y"] + box["height"] < LAPTOP["height"], path
        page.close()


@pytest.mark.slow
def test_fourteen_outcomes_open_briefly_and_print_their_details_only_when_asked(browser, folders):
    page = opened(browser, folders / "fourteen/report.html")
    assert len(page.inner_text("body").split()) < 2500
    pages = printed_pages(page)
    assert pages < 15
    assert page.locator(".panel svg").count() == 14
    page.locator(".panel a").nth(5).click()
    assert page.locator("details[open] > summary").all_inner_texts() == [page.locator(".panel h3").nth(5).inner_text()]
    page.check("#open-all")
    assert printed_pages(page) > pages + 14
    assert page.inner_text("body").count("A robust prior gives a fifth of its weight") == 1


@pytest.mark.slow
def test_every_brief_prints_on_one_page(browser, folders):
    for path in each(folders, "brief.html"):
        page = opened(browser, path)
        assert printed_pages(page) == 1, path
        page.evaluate("document.body.style.fontFamily = 'DejaVu Sans'")  # the widest of the usual fonts
        assert printed_pages(page) == 1, path
        page.close()


TOO_WIDE = """[...document.querySelectorAll("html, table, td, th")]
  .filter((part) => part.scrollWidth > part.clientWidth + 1 || part.getBoundingClientRect().right > 391)
  .map((part) => part.innerText.slice(0, 80))"""
SMALLEST_LETTERS = """Math.min(...[...document.querySelectorAll("svg text")].filter((text) => text.getScreenCTM())
  .map((text) => parseFloat(getComputedStyle(text).fontSize)
    * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)))"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "brief.html"])
def test_on_a_phone_tables_fit_and_charts_are_legible(browser, folders, name):
    for path in each(folders, name):
        page = opened(browser, path, PHONE)
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert page.evaluate(TOO_WIDE) == [], path
        assert page.evaluate(SMALLEST_LETTERS) > 9.5, path
        assert all(page.locator("svg").evaluate_all("charts => charts.map((chart) => chart.ariaLabel)")), path
        page.close()


@pytest.mark.slow
def test_without_javascript_the_page_reads_whole(browser, folders):
    page = opened(browser, folders / "fourteen/report.html", java_script_enabled=False)
    assert page.locator("#what-if").is_hidden()
    assert page.locator(".panel svg").first.is_visible()
    page.locator("details.analysis > summary").first.click()
    assert page.locator("#analysis-1 table").first.is_visible()


def test_hostile_labels_stay_text_in_the_page_its_data_its_figures_and_word(browser, tmp_path):
    data = three_arms().replace({"arm": {"visits": HOSTILE}})
    arms = [bi.itt(data, "y", "arm", treated=arm, control="none", label=HOSTILE) for arm in (HOSTILE, "texts")]
    money = bi.Programme(cost=20, value_per_unit=100, currency=HOSTILE)
    record = bi.evaluate(arms, {HOSTILE: bi.Normal(0, 1)}, programme=money, title=HOSTILE, note=HOSTILE)
    bi.write_report(record, tmp_path)
    for name, scripts in (("brief.html", 0), ("report.html", 2)):
        page = opened(browser, tmp_path / name)
        assert page.locator("img").count() == 0
        assert page.locator("script").count() == scripts
        assert page.locator("svg text", has_text="</script>").count()
    assert HOSTILE in page.locator("[name=prior] option").all_text_contents()
    for figure in (tmp_path / "figures").glob("*.svg"):
        assert "</script><img" in "".join(ElementTree.parse(figure).getroot().itertext())
    assert HOSTILE[:-1] in docx.Document(tmp_path / "table.docx").tables[0].cell(0, 1).text


@pytest.mark.parametrize("label", ["家庭收入", "आय", "دخل الأسرة"])
def test_other_scripts_stay_text_in_svg_and_get_a_font_in_png(label, tmp_path):
    from matplotlib import font_manager

    bi.draw(bi.from_estimate(1, 1, label=label), tmp_path / "figure.svg")
    assert label in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in fonts_for([label])]
    assert all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in label)
    assert fonts_for(["Año −5"]) == [USUAL_FONT]


def test_further_formats_are_written_when_asked(tmp_path):
    record = bi.evaluate(bi.from_estimate(1, 1, outcome="y"))
    bi.write_report(record, tmp_path, figures="PNG, pdf")
    assert {path.suffix for path in tmp_path.glob("figures/y-the-effect-before*")} == {".svg", ".png", ".pdf"}
    with pytest.raises(bi.InputError, match="svg"):
        bi.write_report(record, tmp_path, figures="gif")


@pytest.mark.parametrize(
    ("change", "case"),
    [
        (Change(0.099, 1.0, 0.9, 0.5, 0.1), "overrode"),
        (Change(0.099, 0.99, 0.5, 0.5, 0.1), "surprised"),
        (Change(0.01, 0.3, 0.2, 0.5, 0.1), "surprised"),
        (Change(0.049, 0.5, 2, 0.9, 0.5), "conflict"),
        (Change(0.05, 0.5, 2, 0.9, 0.5), "surprised"),
        (Change(0.1, 1.5, 0.2, 0.3, 0.1), "compromise"),
        (Change(0.319, 0.6, 0.5, 0.7, 0.3), "compromise"),
        (Change(0.32, 0.6, 0.5, 0.7, 0.05), "narrowed"),
        (Change(0.32, 0.9, 0.04, 0.2, 0.049), "agreed"),
        (Change(0.32, 0.9, 0.1, 0.2, 0.049), "compromise"),
        (Change(0.2, 0.49, 3, 0.87, 0.6), "taught_little"),
        (Change(0.5, 0.49, 1, 0.86, 0.5), "narrowed"),
        (Change(None, 0.6, 1, 0.8, 1), "compromise"),
    ],
)
def test_each_sentence_about_a_prior_starts_at_its_stated_edge(change, case):
    assert classify(change) == case


def test_priors_far_apart_do_not_both_agree_with_the_data():
    record = bi.evaluate(bi.from_estimate(0, 1), {"low": bi.Normal(-2.2, 1), "high": bi.Normal(2.2, 1)})
    assert [update.case for update in record.analyses[0].updates[1:]] == ["compromise", "compromise"]
