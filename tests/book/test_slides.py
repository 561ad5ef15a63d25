"""What every chapter's deck must satisfy, as text and in headless Chromium."""

import json
import re

import nbformat
import plotly.graph_objects as go
import pytest
from chromium import PATIENCE, drawn, keys_returned, tex_faults
from nbformat.v4 import new_code_cell, new_notebook, new_output

from ravine.course.chapters import Chapter, chapters
from ravine.course.slides import read_deck, write_deck, write_static
from ravine.course.sources import BOOK
from ravine.teaching.figures import PLOTLY_MIME, slider

every_chapter = pytest.mark.parametrize("chapter", chapters(BOOK), ids=lambda c: c.name)

MEASUREMENT = re.compile(r"\d+(?:,\d{3})*\.\d+|\d+(?:,\d{3})+|\d{3,}")
OVERFLOWS = """() => {
    const frame = Reveal.getCurrentSlide().querySelector(".frame");
    const controls = ".lab-panel, .lab-shared";
    const parts = ".exhibit, .text, pre, table, img, mjx-math, .main-svg, .lab-readout";
    const spills = element => {
        const box = element.getBoundingClientRect();
        const holder = frame.matches(".beside") ? frame : frame.querySelector(".body");
        const room = holder.getBoundingClientRect();
        const beyond = [room.left - box.left, box.right - room.right, box.bottom - room.bottom];
        const clipped = element.matches("pre, .text") && element.scrollWidth - element.clientWidth;
        const scrolled = element.matches(controls) && element.scrollHeight - element.clientHeight;
        return Math.max(...beyond, clipped, scrolled) > 3;
    };
    const found = [...frame.querySelectorAll(`.body :is(${parts}, ${controls})`)];
    return found.filter(e => e.checkVisibility() && spills(e)).map(e => e.localName);
}"""

SMALL_TEXT = """() => [...Reveal.getCurrentSlide().querySelectorAll(".main-svg text")]
    .filter(text => text.textContent && text.getClientRects().length)
    .map(text => {
        const {a, b} = text.getScreenCTM();
        return [text.textContent, parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b)];
    })
    .filter(([, pixels]) => pixels < 20)"""
SLIDER = "Reveal.getCurrentSlide().querySelector('.js-plotly-plot').layout.sliders[0].active"


def deck_faults(browser, path, on_each_slide=lambda page: None):
    """Open a deck from disk, turn through it with the keyboard, and return what is wrong."""
    faults = []

    def block(route):
        faults.append(f"outside request to {route.request.url}")
        route.abort()

    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(PATIENCE)
        context.route(re.compile("^(?!file:)"), block)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("requestfailed", lambda request: faults.append(f"no {request.url}"))
        page.goto(path.as_uri())
        for number, heading in enumerate(drawn(page).locator("h1, h2").all_text_contents()):
            page.wait_for_function(f"() => Reveal.getIndices().h === {number}")
            drawn(page)
            if parts := page.evaluate(OVERFLOWS):
                faults.append(f"slide {number + 1}, {heading!r}, overflows: {parts}")
            if small := page.evaluate(SMALL_TEXT):
                faults.append(f"slide {number + 1}, {heading!r}, has small text: {small[0]}")
            on_each_slide(page)
            page.keyboard.press("Space")
        return faults + list(tex_faults(page, ".slides"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("decks")
    write_static(BOOK, root / "_static")
    return root / "slides"


@every_chapter
def test_a_deck_has_short_slides_with_notes_and_the_chapters_figures(chapter):
    assert chapter.deck.exists(), f"write its deck, {chapter.deck.relative_to(BOOK.parent)}"
    slides = read_deck(chapter)
    assert 10 <= len(slides) <= 24, "a deck has 10 to 24 slides"
    figures = [slide.exhibit for slide in slides if slide.kind in ("figure", "lab")]
    assert len(figures) >= 4, "it needs four `@figure` or `@lab` lines"
    assert any('class="interactive"' in figure or "data-lab=" in figure for figure in figures)
    for slide in slides:
        words = re.findall(r"[A-Za-z']+", re.sub(r"(?s)(\$\$?).*?\1", "", slide.text))
        assert len(words) <= (30 if slide.exhibit else 60), f"shorten {slide.heading!r}"
        assert len(slide.notes.split()) >= 12, f"{slide.heading!r} needs notes"


@every_chapter
def test_every_measurement_in_a_deck_is_in_its_chapter(chapter):
    def measurements(*texts):
        found = MEASUREMENT.findall("\n".join(texts).replace("{,}", ","))
        return {float(number.replace(",", "")) for number in found}

    printed = [o.get("text") or o["data"].get("text/plain", "") for o in chapter.outputs]
    fields = [text.replace(",", " ") for text in printed]  # a table's text is CSV
    known = measurements(*(cell.source for cell in chapter.cells), *printed, *fields)
    assert measurements(chapter.deck.read_text("utf-8")) - known == set()


@pytest.mark.slow
@every_chapter
def test_a_deck_works_offline_and_nothing_overflows(browser, folder, chapter):
    assert deck_faults(browser, write_deck(chapter, folder)) == []


@pytest.mark.slow
def test_each_kind_of_damage_to_a_deck_is_noticed(browser, folder):
    damage = {
        "'Tall', overflows": "<p>line</p>" * 20,
        "'Wide', overflows": rf"\[{'x + ' * 60} x\]",
        "'Code', overflows": f"<pre>{'x' * 120}</pre>",
        "small text": '<svg class="main-svg"><text y="20" font-size="12">x</text></svg>',
        "raw TeX": r"<p>$\alpha$</p>",
        "outside request": '<img alt="" src="http://127.0.0.1/blocked-before-it-is-sent.png">',
    }
    slides = "".join(
        f'<section><div class="frame"><h2>{name[1:5]}</h2><div class="body">'
        f'<div class="text">{html}</div></div></div></section>'
        for name, html in damage.items()
    )
    path = write_deck(next(c for c in chapters(BOOK) if c.deck.exists()), folder)
    path.write_text(re.sub(r"(?s)<section.*</section>", lambda _: slides, path.read_text("utf-8")))
    report = " ".join(deck_faults(browser, path))
    assert [fault for fault in damage if fault not in report] == []


@pytest.fixture
def page(browser, folder, tmp_path):
    """A deck that is open at its second slide, a slider's figure. A lab's controls follow it."""
    figure = slider(go.Figure(), {n: [go.Bar(y=[int(n)])] for n in "12345"}, label="n")
    data, alt = {PLOTLY_MIME: json.loads(figure.to_json())}, {PLOTLY_MIME: {"alt": "A bar"}}
    cell = new_code_cell(outputs=[new_output("display_data", data, metadata=alt)])
    chapter = Chapter(tmp_path / "descent/99-trial.ipynb")
    chapter.path.parent.mkdir()
    nbformat.write(new_notebook(cells=[cell]), chapter.path)
    chapter.deck.parent.mkdir(parents=True)
    lab = '<div data-lab><input type="range"><textarea></textarea></div>'
    chapter.deck.write_text(f"## A\n@figure bar\nNotes: Ask first.\n## B\n\n{lab}\n\n## C\n## D")
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.goto(f"{write_deck(chapter, folder).as_uri()}#/1")
        yield drawn(page)


def press(page, *keys):
    """Press keys, and return the number of the slide, from 0."""
    for key in keys:
        page.keyboard.press(key, delay=30)
    return page.evaluate("Reveal.getIndices().h")


def click_the_sliders_end(view):
    rail = drawn(view).locator(".slider-rail-touch-rect")
    rail.click(position={"x": rail.bounding_box()["width"] - 12, "y": 8}, force=True)


@pytest.mark.slow
def test_the_arrows_turn_the_slide_after_a_click_on_a_figure_or_a_lab(page):
    click_the_sliders_end(page)
    page.wait_for_function(f"() => {SLIDER} === 4")
    keys_returned(page)
    assert press(page, "ArrowRight") == 2
    page.locator("[type=range]").click()
    keys_returned(page)
    assert press(page, "ArrowRight", "ArrowRight") == 4


@pytest.mark.slow
def test_tab_and_typing_take_the_keys_and_escape_or_a_clicker_gives_them_back(page):
    assert press(page, "Tab", "ArrowRight") == 1
    page.wait_for_function(f"() => {SLIDER} === 1")
    assert press(page, "Escape", "ArrowRight") == 2
    page.locator("textarea").click()
    assert press(page, "n", "Space", "ArrowLeft") == 2
    assert page.locator("textarea").input_value() == "n "
    assert press(page, "PageDown", "ArrowRight") == 4


@pytest.mark.slow
def test_the_slide_number_leaves_the_arrows_clear(page):
    number = page.locator(".slide-number").bounding_box()
    assert number["x"] + number["width"] <= page.locator(".navigate-left").bounding_box()["x"]


@pytest.mark.slow
def test_the_speaker_sees_the_notes_and_the_audience_sees_what_the_speaker_moves(page):
    assert not page.locator(".present .notes").is_visible()
    press(page, "Tab", "ArrowRight", "Escape")
    page.wait_for_function(f"() => {SLIDER} === 1")
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    popup.value.locator(".speaker-controls-notes", has_text="Ask first.").wait_for()
    speaker = popup.value.wait_for_selector("#current-slide iframe").content_frame()
    speaker.locator(".present .drawn").wait_for()
    speaker.wait_for_function(f"() => {SLIDER} === 1")
    click_the_sliders_end(speaker)
    page.wait_for_function("() => document.querySelector('.js-plotly-plot').data[0].y[0] === 5")
    page.wait_for_function(f"() => {SLIDER} === 4")
    keys_returned(speaker)
    popup.value.keyboard.press("ArrowRight")
    page.wait_for_function("() => Reveal.getIndices().h === 2")
