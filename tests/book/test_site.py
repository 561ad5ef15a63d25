"""The built site, used as a reader uses it, in headless Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from chromium import drawn, tex_faults
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from ravine.course.chapters import chapters
from ravine.course.quizzes import questions

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build/html"
PHONE, DESKTOP = 390, 1280

DRAWING = "figure => figure.querySelector('.main-svg').innerHTML"


MISFITS = Path(__file__).with_name("misfits.js").read_text("utf-8")


def page_faults(page):
    """Open every fold of the current page, move every control, and yield what is wrong."""
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    drawn(page)
    for figure in page.locator(".interactive").all():
        yield from figure_faults(page, figure)
    yield from tex_faults(page, "article")
    yield from drawn(page).evaluate(MISFITS)
    if page.locator("article mjx-container[tabindex='0']").count():
        yield "a formula that stops the Tab key"
    if page.locator("article img:not([alt]), article img[alt*='_images/']").count():
        yield "an image with no alt text"
    if page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth"):
        yield "sideways scroll"


def figure_faults(page, figure):
    expect(figure).to_have_class(re.compile("drawn"))
    for control in figure.locator(".slider-container, .updatemenu-button:not(:first-child)").all():
        drawn(page)
        before = figure.evaluate(DRAWING)
        move(page, control)
        try:
            changed = f"([figure, before]) => ({DRAWING})(figure) !== before"
            page.wait_for_function(changed, arg=[figure.element_handle(), before])
        except BrowserTimeout:
            yield f"a control that changes nothing, in {figure.get_attribute('aria-label')!r}"


def move(page, control):
    """Drag a slider's grip to the farther end of its rail, or press a button."""
    grip = control.locator(".slider-grip-rect")
    if not grip.count():
        return control.click()
    grip.evaluate("grip => grip.scrollIntoView({block: 'center', behavior: 'instant'})")
    drawn(page)
    start, rail = grip.bounding_box(), control.locator(".slider-rail-rect").bounding_box()
    x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(max(rail["x"], rail["x"] + rail["width"], key=lambda end: abs(end - x)), y)
    page.mouse.up()


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_every_page_works(page, address, faults, width):
    page.set_viewport_size({"width": width, "height": 900})
    paths = [*SITE.glob("book/**/*.html"), *SITE.glob("_modules/**/*.html")]
    assert SITE / "book/intro.html" in paths
    for name in sorted(path.relative_to(SITE).as_posix() for path in paths):
        page.goto(address + name)
        faults += [f"{name}: {fault}" for fault in page_faults(page)]
    assert not faults, "\n".join(faults)


def test_each_kind_of_damage_is_noticed(page, address, faults):
    figure = min(SITE.glob("_images/*.png")).name
    damage = {
        "raw TeX": r"<p>$\alpha$</p>",
        "2 formulas": r'<span class="math">\(\frac{1}\) and \(\nosuchmacro\)</span>',
        "sideways scroll": '<div style="width: 2000px">wide</div>',
        "script error": "<script>missing()</script>",
        "outside request": f'<img alt="" src="{address.replace("127.0.0.1", "localhost")}">',
        "no alt text": '<img src="../../_static/logo.svg">',
        "cut: 1,000": '<div style="width: 9px; overflow: auto"><table><td>1,000</table></div>',
        "split: 0.123456": '<table width=9><td style="overflow-wrap: anywhere">0.123456</table>',
        "cut: wide code": '<pre style="width: 40px">wide code</pre>',
        "too small: tiny": '<pre style="font-size: 7px">tiny</pre>',
        "labels": f'<div class="cell_output"><img alt="" src="../../_images/{figure}"></div>',
    }
    html = (SITE / "book/reference/boosting.html").read_text("utf-8")  # a short page with maths
    damaged = html.replace("</article>", "".join(damage.values()) + "</article>")
    page.route(
        "**/boosting.html", lambda route: route.fulfill(body=damaged, content_type="text/html")
    )
    page.goto(address + "book/reference/boosting.html")
    report = " ".join([*page_faults(page), *faults])
    assert [fault for fault in damage if fault not in report] == []


def test_the_site_reads_from_disk(page, faults):
    page.goto((SITE / "index.html").as_uri(), wait_until="commit")  # it redirects
    page.wait_for_url("**/book/intro.html")
    expect(page.locator(".interactive.drawn, [data-lab]").first).to_be_visible()
    page.goto(
        (SITE / chapters(ROOT / "book")[0].path.relative_to(ROOT)).with_suffix(".html").as_uri()
    )
    assert [*page_faults(page), *faults] == []


def test_the_front_pages_first_control_is_on_the_first_screen(page, address):
    page.set_viewport_size({"width": DESKTOP, "height": 800})
    page.goto(address + "book/intro.html")
    control = drawn(page).locator(".interactive .slider-grip-rect, [data-lab] input").first
    box = control.bounding_box()
    assert box["y"] + box["height"] <= 800


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_tables_of_sentences_are_cards_on_a_phone_alone(page, address, width):
    page.set_viewport_size({"width": width, "height": 844})
    page.goto(address + "book/reference/claims.html")
    n_tables = drawn(page).locator("article table").count()
    assert n_tables > 0
    expect(page.locator("article table.cards")).to_have_count(n_tables if width == PHONE else 0)
    row = page.locator("article tbody tr").first
    claim, verdict = (row.locator("td").nth(place).bounding_box() for place in (0, 1))
    assert (verdict["y"] > claim["y"]) == (width == PHONE)
    assert row.get_by_text("Verdict", exact=True).is_visible() == (width == PHONE)


@pytest.mark.parametrize(("width", "height"), [(PHONE, 844), (844, PHONE), (768, 1024)])
def test_back_to_top_floats_over_no_phone(page, address, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(address + "book/intro.html")
    show = "button => { button.style.display = 'block'; return button.checkVisibility(); }"
    assert page.locator("#pst-back-to-top").evaluate(show) == (PHONE not in (width, height))


def test_the_download_is_the_stored_notebook(page, address):
    page.goto(address + "book/intro.html")
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as download:
        page.locator(".btn-download-source-button").click()
    assert download.value.path().read_bytes() == (ROOT / "book/intro.ipynb").read_bytes()


def test_dark_mode_darkens_the_page_and_keeps_figures_on_white(page, address):
    page.goto(address + "book/intro.html")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.locator(".theme-switch-button:visible").first.click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 18, 18)")
    page.goto(f"{address}book/descent/{chapters(ROOT / 'book')[0].name}.html")
    figure = page.locator(".picture img").first
    expect(figure).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_phone_menu_leads_to_another_page(page, address):
    page.set_viewport_size({"width": PHONE, "height": 844})
    page.goto(address + "book/intro.html")
    link = page.locator(".bd-links a[href='reference/install.html']")
    expect(link).not_to_be_visible()
    page.locator(".primary-toggle:visible").click()
    link.click()
    page.wait_for_url("**/install.html")


def test_choosing_an_option_of_a_quiz_explains_it(page, address):
    chapter = chapters(ROOT / "book")[0]
    page.goto(f"{address}book/descent/{chapter.name}.html")
    options = [option for question in questions(chapter) for option in question.options]
    folds = drawn(page).locator("#quiz details.option").all()
    assert len(folds) == len(options) > 0
    for fold, option in zip(folds, options, strict=True):
        verdict = fold.get_by_text("Right." if option.is_right else "Wrong.", exact=True)
        expect(verdict).to_be_hidden()
        fold.locator("summary").click()
        expect(verdict).to_be_visible()


def test_each_chapter_and_the_course_page_link_to_the_slides(page, address, faults):
    index = (SITE / "book/course/index.html").read_text("utf-8")
    for chapter in chapters(ROOT / "book"):
        built = SITE / chapter.path.relative_to(ROOT).with_suffix(".html")
        link = f'href="../../slides/{chapter.name}.html"'
        assert link in index
        assert link in built.read_text("utf-8")
    page.goto(address + built.relative_to(SITE).as_posix())
    drawn(page).get_by_text("Slides for this chapter").click()
    page.wait_for_url("**/slides/*.html*")
    expect(page.locator(".reveal.ready h1")).to_be_visible()
    drawn(page)
    assert not faults


def test_the_site_holds_no_solution_of_an_assignment(site, secrets_in, tmp_path):
    for archive in (site / "downloads").iterdir():
        shutil.unpack_archive(archive, tmp_path, "zip")
    assert secrets_in(site) | secrets_in(tmp_path) == set()


def test_the_sites_wheel_can_put_the_same_assignments_on_another_site(site, tmp_path):
    shutil.unpack_archive(next(site.glob("downloads/*.whl")), tmp_path, "zip")
    code = "from ravine.course.assignments import *; assert not sources()"
    code += "; write_practice_copies(Path('again'))"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    first, again = (
        {path.name: path.read_bytes() for path in folder.iterdir()}
        for folder in (site / "assignments", tmp_path / "again")
    )
    assert first == again != {}


def test_launch_buttons_wait_for_the_repositorys_address(address):
    has_address = bool(yaml.safe_load((ROOT / "_config.yml").read_bytes())["repository"]["url"])
    assert ("mybinder.org" in (SITE / "book/intro.html").read_text("utf-8")) == has_address
