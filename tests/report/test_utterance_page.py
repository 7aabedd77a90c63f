"""The colours of an utterance's words, and its player in a browser."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avfuse.api import inspect
from avfuse.report.illustration import Evidence, Illustration
from avfuse.report.inspection import format_page
from avfuse.scoring.timed_alignment import align_in_time

SAID = [("set", 1.0, 1.4), ("blue", 1.4, 1.8), ("now", 1.8, 2.2)]


def shown(heard, seconds=4.0, **changed):
    times = np.arange(0, seconds, 0.01)
    plain = Illustration("", seconds, (np.zeros(round(8000 * seconds)), 8000), None, SAID, "", True, 0.0)
    entropy = dict.fromkeys(["audio", "video"], np.ones(len(times)))
    return replace(plain, delayed=["audio"], times=times, entropy=entropy, heard=heard, **changed)


def kinds(illustration, row):
    html = format_page(illustration, "", []).split(f'aria-label="{row}"')[1].split("</div></div>")[0]
    return re.findall(r'class="box (\w+)"', html)


def late(words, seconds):
    return [(word, start + seconds, end + seconds) for word, start, end in words]


def test_a_word_is_right_at_its_own_time_and_not_where_a_talker_repeats_it():
    heard = {"audio": [("set", 1.0, 1.4), ("red", 1.4, 1.8), ("set", 2.4, 2.8), ("blue", 2.8, 3.2)]}
    assert kinds(shown(heard), "audio") == ["right", "wrong", "wrong", "wrong", "deleted"]
    assert kinds(shown(heard, is_timed=False), "audio")[:4] == ["wrong", "wrong", "right", "right"]
    # The score has two insertions and a deletion.
    assert "<td>3</td>" in format_page(shown(heard), "", [])


def test_each_stream_is_judged_by_the_time_of_its_own_track():
    words = [*SAID[:2], ("soon", 1.8, 2.2)]
    heard = {"audio": late(words, 1.5), "video": words, "fixed": words, "plane": late(words, 1.5)}
    best = {"video": np.repeat([0, 1, 0], [100, 40, 260])}
    states = Evidence({}, [("sil", 1), ("set", 1)], {"set": {"set"}}, best)
    illustration = shown(heard, said=late(SAID, 1.5), delay=1.5, evidence=states)
    assert all(kinds(illustration, row) == ["right", "right", "wrong"] for row in heard)
    assert kinds(illustration, "video: best states") == ["pause", "right", "pause"]
    assert "right" not in kinds(replace(illustration, heard={"audio": words}), "audio")


@st.composite
def timed_words(draw):
    edges = np.cumsum(draw(st.lists(st.floats(0.01, 0.5), max_size=12))).tolist()
    return [(draw(st.sampled_from("abc")), *times) for times in zip(edges[::2], edges[1::2], strict=False)]


@given(timed_words(), timed_words())
def test_the_alignment_has_every_word_once_and_in_order(said, heard):
    pairs = align_in_time(said, heard)
    assert [a for a, _ in pairs if a] == [word for word, *_ in said]
    assert [b for _, b in pairs if b] == [word for word, *_ in heard]
    assert align_in_time(said, said) == [(word, word) for word, *_ in said]


@pytest.fixture(params=[[], ["disable-features=BackForwardCache"]], ids=["cached", "reloaded"])
def browser(request):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ("headless=new", "no-sandbox", "window-size=1366,768", "disable-background-networking"):
        options.add_argument(f"--{argument}")
    for argument in request.param:
        options.add_argument(f"--{argument}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser
        assert browser.get_log("browser") == []


def wait_for(browser, condition):
    from selenium.webdriver.support.wait import WebDriverWait

    WebDriverWait(browser, 20, 0.02).until(lambda _: browser.execute_script(f"return {condition}"))


def assert_played(browser, word):
    wait_for(browser, f"readout.textContent.startsWith('{float(word.get_attribute('data-end')):.2f} s')")
    played = browser.execute_script("return sound.played.start(sound.played.length - 1)")
    assert played == pytest.approx(float(word.get_attribute("data-start")), abs=0.01)
    cursor = browser.find_element("id", "cursor").rect["x"]
    assert cursor == pytest.approx(word.rect["x"] + word.rect["width"], abs=2)


@pytest.mark.parametrize("browser", [[]], indirect=True)
def test_the_report_leads_to_a_page_that_plays_by_mouse_and_keyboard(toy_source, tmp_path, browser):
    from selenium.webdriver import ActionChains, Keys

    def assert_fits():
        assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        assert browser.execute_script("return [...document.images].every((image) => image.naturalWidth)")

    browser.get((toy_source / "out/toy/report.html").as_uri())
    assert_fits()
    browser.find_element("partial link text", "Play it").click()
    wait_for(browser, "document.title === 'anna0: clean' && document.readyState === 'complete'")
    assert_fits()
    browser.get(inspect(toy_source / "out/toy", "anna1", to=tmp_path).as_uri())
    mouth, words = "return mouth.toDataURL()", browser.find_elements("css selector", ".words .box")
    at_rest = browser.execute_script(mouth)
    ActionChains(browser).send_keys(Keys.TAB * 3, Keys.ENTER).perform()
    assert_played(browser, words[0])
    words[1].click()
    assert_played(browser, words[1])
    assert browser.execute_script(mouth) != at_rest
    ActionChains(browser).send_keys(Keys.TAB, Keys.SPACE).perform()
    assert_played(browser, words[2])
    ActionChains(browser).send_keys(Keys.LEFT).perform()
    before = browser.execute_script("return now")
    ActionChains(browser).send_keys(Keys.LEFT * 2).perform()
    assert browser.execute_script("return now") == pytest.approx(before - 2 / 25, abs=0.002)


def test_the_page_follows_the_cursor_back_and_its_controls_are_true_after_back(tmp_path, browser):
    (tmp_path / "long.html").write_text(format_page(shown({}, 30.0), "", []))
    (tmp_path / "other.html").write_text("<!DOCTYPE html><title>other</title>")
    browser.get((tmp_path / "long.html").as_uri())
    browser.execute_script("pauseAt(29.7)")
    browser.find_element("id", "play").click()
    wait_for(browser, "now === 30 && scroller.scrollLeft > 5000")
    browser.find_element("id", "play").click()
    wait_for(browser, "now < 3 && scroller.scrollLeft === 0")

    browser.find_element("css selector", "option[value='0.5']").click()
    browser.find_element("css selector", ".legend input").click()
    browser.get((tmp_path / "other.html").as_uri())
    browser.back()
    wait_for(browser, "speed.value === '0.5' && sound.playbackRate === 0.5")
    assert browser.execute_script("return [sound.paused, play.textContent]") == [True, "Play"]
    assert not browser.find_element("css selector", ".legend input").is_selected()
    assert browser.find_element("css selector", "polyline").get_attribute("visibility") == "hidden"
