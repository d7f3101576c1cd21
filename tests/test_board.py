"""The bean board, in a real browser on a phone's screen, by touch."""

import pytest
from test_forms import GRID, STUDY

import bayesie as bi
from bayesie.commands.elicit import write_forms

pytestmark = pytest.mark.slow
SECOND = """[[outcome]]
name = "debt"
label = "Debt"
better = "lower"
[outcome.grid]
units = "USD"
edges = [-1500000, -500000, 0, 500000]
beans = 4
"""
DOUBLE_TAP = 520  # milliseconds, after which a second tap is one of its own


@pytest.fixture
def tablet(browser, study, tmp_path):
    """Opens the board in a new tab of one phone."""
    context = browser.new_context(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    faults = []

    def open_tab(text=STUDY + SECOND, language=None):
        write_forms(study(text=text), tmp_path / "forms", language)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda request: request.url.startswith(("file:", "blob:", "data:")) or faults.append(request)
        )
        page.goto((tmp_path / "forms" / "board.html").as_uri())
        return page

    yield open_tab
    context.close()
    assert not faults


def tap(page, selector):
    page.locator(selector).last.tap()
    page.wait_for_timeout(DOUBLE_TAP)


def begin(page, name, group="academics"):
    page.fill("#respondent", name)
    page.select_option("#group", group)
    tap(page, "#next")
    tap(page, "#skip")


def place(page, beans):
    for row, count in enumerate(beans):
        for _ in range(count):
            page.locator(".bin .add").nth(row).tap()


def answer(page, *grids):
    """None skips a question."""
    for beans in grids:
        place(page, beans or [])
        tap(page, "#next" if beans else "#skip")


def download(page, selector, path):
    with page.expect_download() as saved:
        tap(page, selector)
    saved.value.save_as(path)
    return path


def answers_in(path):
    return sorted((r.outcome, r.respondent, r.answer.beans) for r in bi.read_beans(path).responses)


def test_three_respondents_two_with_one_name_a_reload_and_a_second_tab(tablet, tmp_path):
    first = tablet()
    begin(first, "Maria")
    place(first, [1, 2, 0, 0, 0])
    first.reload()
    second = tablet()
    begin(second, "Maria")
    answer(second, [0, 0, 0, 4, 4], None)
    answer(first, [0, 0, 5, 0, 0], [1, 1, 2, 0, 0])
    download(first, "#next", tmp_path / "answers/1.csv")
    download(second, "#next", tmp_path / "answers/2.csv")
    tap(first, "#another")
    assert first.locator("#list li").count() == 2
    assert first.input_value("#copy") == ""
    begin(first, 'Third, "Person"', "=1+1")
    answer(first, [0, 8, 0, 0, 0], None)
    tap(first, "#next")
    expected = [
        ("debt", "Maria", (1, 1, 2, 0, 0)),
        ("exports", "Maria", (0, 0, 0, 4, 4)),
        ("exports", "Maria", (1, 2, 5, 0, 0)),
        ("exports", 'Third, "Person"', (0, 8, 0, 0, 0)),
    ]
    assert answers_in(download(second, "#export", tmp_path / "answers/all.csv")) == expected
    assert answers_in(tmp_path / "answers") == expected
    assert not first.evaluate("window.broken")


def test_a_sitting_can_be_left_reopened_changed_and_erased_only_when_finished(tablet, tmp_path):
    page = tablet()
    begin(page, "Unfinished")
    place(page, [3])
    tap(page, "#leave")
    begin(page, "Changes her mind")
    answer(page, [8], [4])
    download(page, "#next", tmp_path / "answers/1.csv")
    tap(page, ".reopen")
    tap(page, ".change")
    page.locator(".bin .remove").first.tap()
    tap(page, "#leave")
    assert len(answers_in(download(page, "#export", tmp_path / "meanwhile.csv"))) == 2
    tap(page, ".reopen")
    tap(page, "#skip")
    assert "You skipped this question." in page.inner_text("#answers")
    download(page, "#next", tmp_path / "answers/2.csv")
    assert answers_in(tmp_path / "answers") == [("exports", "Changes her mind", (8, 0, 0, 0, 0))]
    tap(page, "#clear")
    assert "Changes her mind" not in page.content() + page.evaluate("JSON.stringify(localStorage)")
    tap(page, ".reopen")
    assert page.inner_text("#remaining") == "Beans left: 5"


def test_scrolling_from_a_bean_moves_the_page_and_no_bean(tablet):
    page = tablet()
    begin(page, "A")
    place(page, [0, 0, 3])
    page.evaluate("scrollTo(0, 120)")
    bean = page.locator(".bin .bean").first.bounding_box()
    touch = page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), *(("touchMove", step) for step in range(10, 70, 10))]:
        touch.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": bean["x"] + 5, "y": bean["y"] + 5 - rise}]}
        )
        page.wait_for_timeout(20)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.evaluate("scrollY") > 140
    assert [tray.get_attribute("aria-valuenow") for tray in page.locator(".bin .beans").all()] == list("00300")


@pytest.mark.parametrize("button", ["#next", "#skip"])
def test_a_double_tap_takes_one_step_and_places_no_bean(tablet, button):
    page = tablet()
    page.set_viewport_size({"width": 360, "height": 1200})
    begin(page, "A")
    place(page, [8])
    box = page.locator(button).bounding_box()
    page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    under_the_finger = f"position: fixed; z-index: 9; left: {box['x']}px; top: {box['y']}px"
    page.locator("#skip").evaluate("(button, style) => button.style.cssText = style", under_the_finger)
    page.touchscreen.tap(box["x"] + 22, box["y"] + 21)
    assert page.inner_text("#step") == "Question 2 of 2"
    assert page.inner_text("#remaining") == "Beans left: 4"
    page.wait_for_timeout(DOUBLE_TAP)
    page.touchscreen.tap(box["x"] + 22, box["y"] + 21)
    assert page.is_visible("#review")


def test_the_review_says_each_answer_in_words_and_harm_follows_better(tablet):
    page = tablet()
    begin(page, "A")
    page.locator("#next").tap(force=True)
    assert "Place all your beans" in page.get_by_role("alert").inner_text()
    answer(page, [1, 1, 6], [0, 0, 1, 3])
    exports, debt = page.locator(".answer").all_inner_texts()
    assert "<b>50% & $_x$</b> ${group}" in exports
    assert "You give a 25% chance that it does harm: that the programme lowers “exports”" in exports
    assert "You give a 75% chance that it does harm: that the programme raises “Debt”" in debt


@pytest.mark.parametrize(
    ("language", "typed"),
    [
        ("es", {"1.200": 1200, "2,5": 2.5, "-1.200,5": -1200.5, "0.125": 0.125}),
        ("en", {"1,200": 1200, "1.200": 1.2, "2,5": 2.5}),
    ],
)
def test_thresholds_are_read_as_the_pages_language_writes_them(tablet, tmp_path, language, typed):
    page = tablet('[elicitation]\ngroups = ["academics"]\n' + SECOND, language)
    assert page.title() == {"es": "Evaluación de impacto", "en": "Impact evaluation"}[language]
    begin(page, "A")
    assert page.inner_text("#threshold-units") == "USD"
    assert {text: page.evaluate("readNumber", text) for text in typed} == typed
    assert page.evaluate("readNumber", "1.2.3") is None
    assert max(label.bounding_box()["height"] for label in page.locator(".range").all()) < 30  # each on one line
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.fill("#threshold", next(iter(typed)))
    answer(page, [4])
    assert bi.read_beans(download(page, "#next", tmp_path / "a.csv")).responses[0].answer.threshold == 1200


def test_a_mouse_drags_and_the_keyboard_places(browser, study, tmp_path):
    write_forms(study(text=STUDY), tmp_path)
    page = browser.new_page()
    page.goto((tmp_path / "board.html").as_uri())
    page.fill("#respondent", "A")
    page.select_option("#group", "academics")
    page.press("#next", "Enter")
    page.press("#skip", "Enter")
    trays = page.locator(".bin .beans")
    trays.nth(1).click()
    page.locator("#pile .bean").first.drag_to(trays.nth(2))
    trays.nth(2).locator(".bean").drag_to(trays.nth(0))
    for key in ["ArrowUp"] * 8 + ["ArrowDown", "ArrowUp"]:
        page.get_by_role("spinbutton", name="2.5 to 5").press(key)
    page.press("#next", "Enter")
    with page.expect_download() as saved:
        page.press("#next", "Enter")
    saved.value.save_as(tmp_path / "a.csv")
    assert bi.read_beans(tmp_path / "a.csv", grids=GRID).responses[0].answer.beans == (1, 1, 0, 6, 0)
