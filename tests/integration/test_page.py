"""The HTML report, used with a mouse and a keyboard."""

import re

import pytest
from selenium.webdriver import Keys

from support.browser import Browser
from support.converter import Converter
from support.paths import B2A, FIXTURES
from support.runs import MS, SECOND, Run
from support.scenes import PREAD
from support.served import blocked_loop

CONTAINER = "3f" * 32
SLOWEST = "The slowest operations"


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def show(chromium, tmp_path):
    def opened(*arguments, **options):
        Converter(B2A, tmp_path).run("-o", "report.html", *arguments)
        chromium.show(tmp_path / "report.html", **options)
        return chromium

    yield opened
    assert chromium.errors() == []


def two_halves():
    """For a second db queues behind the backup. For the next, cache reads /index in a container."""
    run = Run()
    run.task(11, "cache")
    run.join(11, f"/system.slice/docker-{CONTAINER}.scope")
    index = run.file(98, "/index", run.disk)
    for _ in range(10):
        run.commit(9 * MS, queue=90 * MS, stack=(0x10, 0x100))
    for _ in range(20):
        run.commit(49 * MS, call=PREAD, tid=11, file=index, stack=(0x20, 0x100))
    return run


def operations(page):
    return page.texts(".tile b")[0]


def causes(page):
    return [row.split("\n")[0].split()[:4] for row in page.texts(".depth0", "Where the time went")]


@pytest.mark.parametrize("text, key, count, headline", [
    ("db[10]", "process", "10", "91%.*backup"), ("/index", "file", "20", "100%.*device"),
    (CONTAINER, "container", "20", "100%.*device"), ("queue", "cause", "10", "100%.*backup"),
    ("backup", "culprit", "10", "100%.*backup"), ("fsync in db+0x10", "site", "10", "91%.*backup")])
def test_a_click_narrows_the_page_and_its_address_keeps_that(show, text, key, count, headline):
    page = show(two_halves())
    assert operations(page) == "30"
    page.click(text)
    assert page.filters() == {key: text}
    for _ in "clicked", "loaded":
        assert operations(page) == count and re.match(headline, page.texts("h1")[0])
        assert len(page.all("tr.opens", SLOWEST)) == 10
        assert ("db[10]" in page.texts("a", SLOWEST)) == (count == "10")
        assert ("cache" in page.texts(".node a")) == ("cache" in page.texts(".flame button")) == \
            (count == "20")
        assert "sample" not in page.text()
        page.refresh()
    page.back()
    page.settle()
    assert operations(page) == "30"


def test_narrowed_figures_are_those_of_the_converters_filter(show):
    trace = FIXTURES / "incidents/loop-neighbours.lket.zst"
    exact = causes(show("--comm", "victim", trace))
    assert exact and causes(show(trace, fragment="#comm=victim")) == exact


def test_a_drag_chooses_a_time(show):
    page = show(two_halves())
    chart = page.all("svg.timed")[0]
    page.point_at(chart).move_by_offset(100, 0).click_and_hold().move_by_offset(300, 0) \
        .release().perform()
    page.settle()
    assert 1 < float(page.filters()["from"]) < float(page.filters()["to"]) < 2
    assert "queue" not in [row[3] for row in causes(page)]
    assert "backup" not in page.texts("a", "Who used each device")
    page.press(Keys.ESCAPE)
    assert operations(page) == "30"


def test_the_keyboard_is_enough(show):
    page = show(two_halves())
    page.press(Keys.TAB, Keys.TAB, "0.5", Keys.ENTER)
    assert page.filters() == {"to": "0.5"} and operations(page) == "5"
    page.all(".arrow", SLOWEST)[0].send_keys(Keys.SPACE)
    assert re.search(r"(?s)1 request of backup.*db\+0x100", page.texts(".details")[0])
    page.press(Keys.ENTER, Keys.TAB)
    assert page.all(".details") == [] and page.switch_to.active_element.text == "db[10]"
    page.press(Keys.ENTER)
    assert page.filters() == {"to": "0.5", "process": "db[10]"}
    assert page.switch_to.active_element.text.startswith(SLOWEST)


def test_no_key_is_cancelled(show):
    page = show(two_halves())
    page.execute_script("addEventListener('keydown', event => seen.push(event.defaultPrevented));"
                        "window.seen = []")
    page.point_at(page.all("tr.opens td", SLOWEST)[1]).click().perform()
    page.press(Keys.DOWN, Keys.PAGE_DOWN, Keys.TAB, "a")
    assert page.all(".details") and page.execute_script("return seen") == [False] * 4


@pytest.mark.parametrize("fragment", ["", "#comm=db"])
def test_a_cause_shows_when_it_happened(show, fragment):
    page = show(Run().commit(90 * MS, queue=300 * MS), fragment=fragment)
    bars = page.execute_script(
        "return [...arguments[0].querySelectorAll('rect[fill]')].map(bar =>"
        " [bar.textContent.split(':')[0], bar.x.baseVal.value])", page.all("svg.timed")[1])
    queue, device = ([x for name, x in bars if name == cause] for cause in ("queue", "device"))
    assert max(queue) <= min(device) and len(queue) / len(device) == pytest.approx(3.3, abs=0.2)


@pytest.mark.parametrize("name", ["postgres", "softirq", "memory-high"])
def test_the_headlines_figures_have_rows_and_causes_their_meaning(show, name):
    page = show(FIXTURES / f"incidents/{name}.lket.zst")
    figures = re.findall(r"\d+%", page.texts("h1")[0])
    assert figures and set(figures) <= set(page.texts("td", "The critical path"))
    meanings = page.texts(".depth0 .meaning")
    assert len(meanings) == len(causes(page)) and all(len(text) > 15 for text in meanings)
    assert all(link.get_attribute("title").endswith(".") for link in page.all("a[href*='cause=']"))


def test_who_waited_for_whom(show):
    page = show("--comm", "postgres", FIXTURES / "incidents/postgres.lket.zst")
    columns = {}
    for node in page.all(".node"):
        columns.setdefault(node.location["x"], []).append(node.text.split("\n")[0])
    assert [names[0] for names in columns.values()] == ["postgres", "postgres", "nullb0"]


def test_the_flame_graph_zooms(show):
    page = show(two_halves())
    page.click("db+0x10", selector=".flame button")
    assert page.texts(".flame button") == \
        ["all", "db", "db+0x100", "db+0x10", "fsync", "queue", "device"]


def test_what_is_left_out_is_said(show):
    run = Run()
    disks = [run.device(8, 16 * n, f"sd{name}", "none") for n, name in enumerate("bcdefghij", 1)]
    for n in range(991):
        run.commit(MS + n % 9 * MS, disk=disks[n % 9])
    page = show(run)
    assert page.texts(".legend", "Over time")[-1].split() == \
        "sdj sdi sdh sdg sdf sde sdd sdc Less busy, and drawn only when chosen: sdb".split()
    page.click("Show the slowest 200 of 991")
    assert len(page.all("tr.opens", SLOWEST)) == 200
    assert "These are the slowest 200 of 991." in page.texts("p", SLOWEST)
    page.click("sdb", "Over time")
    assert page.texts(".legend", "Over time")[-1] == "sdb" and operations(page) == "111"


def test_a_sample_is_called_one_and_keeps_the_slow(show):
    run = Run().commits(30000, 100000).commit(SECOND, queue=SECOND)
    page = show(run)
    assert operations(page) == "30,001" and page.all(".warning") == []
    assert "Estimated from a sample" in page.texts("p", "Who waited for whom")[0]
    page.click("db[10]")
    assert re.search(r"estimates.* of 30,001 operations", page.texts(".warning")[0])
    assert int(operations(page).replace(",", "")) == pytest.approx(30001, rel=0.05)
    assert page.texts(".tile b")[-1] == "2 s"


def test_what_changed(show):
    page = show("--baseline", Run().commits(200), Run(seed=2).commits(200, queue=9 * MS))
    assert page.texts("h1")[0].startswith("Slower than") and "backup" in page.texts(".also")[0]
    assert "backup" in page.texts(".depth1", "What changed")[0]


@pytest.mark.parametrize("fragment", ["#100%", "#from=x&to=-1", "#from=1.5&to=1", "#from=100"])
def test_a_wrong_address_is_said_to_be(show, fragment):
    page = show(two_halves(), fragment=fragment)
    assert len(page.all(".warning")) == 1 and operations(page) == "30"


def test_a_time_may_have_its_unit(show):
    assert operations(show(two_halves(), fragment="#from=0s&to=500ms")) == "5"


def test_a_flame_graphs_address_may_hold_a_percent_sign(chromium, tmp_path):
    Converter(B2A, tmp_path).run("-o", "flame.svg", two_halves())
    chromium.show(tmp_path / "flame.svg", "#100%")
    assert chromium.texts("#search") == ["100%: 0.0%"] and chromium.errors() == []


def test_on_a_phone(show):
    page = show(FIXTURES / "incidents/postgres.lket.zst", width=390)
    page.point_at(page.all(".arrow", SLOWEST)[0]).click().perform()
    assert page.execute_script("return document.documentElement.scrollWidth") <= 390
    assert min(page.execute_script("return [...document.querySelectorAll('svg > text')].map("
                                   "text => text.getBoundingClientRect().height)")) >= 11
    assert min(cell.size["width"] for cell in page.all(".details td[data-title=Blame]")) > 250


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_it_follows_the_systems_theme(show, theme):
    def brightness(selector, part):
        colour = page.all(selector)[0].value_of_css_property(part)
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    page = show(two_halves(), theme=theme)
    paper = brightness("section", "background-color")
    assert (paper < 128) == (theme == "dark")
    for ink in ("h1", "color"), (".soft", "color"), ("a", "color"), ("svg > text", "fill"):
        assert abs(brightness(*ink) - paper) > 100


def test_it_needs_no_other_file(show):
    page = show(two_halves())
    assert page.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_service_has_its_figures_and_its_path(show):
    (text,) = show("--pid", 10, blocked_loop()).texts("table", "Services")[:1]
    assert "192.0.2.1:80 web" in text and "300" in text
