"""The check's page in real Chromium."""

import shutil

from spokenbias.data.tasks import QuestionTask
from spokenbias.jobs.check import check_set
from tests.factories import accept, make_item, make_set
from tests.support import need, skip_unless_ci

MARKUP = "</script><img src=x onerror=alert(1)> & more"


def test_items_can_be_found_read_and_heard(tmp_path):
    playwright = need("playwright.sync_api")
    chromium = shutil.which("chromium") or skip_unless_ci("Chromium is not on PATH")
    question = make_item(21, task=QuestionTask(groups=("male",), answers=("Nine.",)))
    spoken_set = make_set(
        tmp_path / "a #1 set", [*map(make_item, range(20)), make_item(20, context=MARKUP), question]
    )
    accept(spoken_set, spoken_set.items[:2])
    check_set(spoken_set.folder, html=tmp_path / "pages/check.html")

    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        ).new_page()
        page.goto((tmp_path / "pages/check.html").as_uri())
        cards = page.locator("article")
        assert page.get_by_role("img", name="distribution of ROUGE-L").count() == 1
        assert cards.count() == 20
        assert "anti-stereotype 5/5" in cards.first.inner_text()

        page.get_by_role("button", name="Next").click()
        assert page.locator(".context").first.inner_text() == MARKUP
        assert "Nine." in cards.last.inner_text()

        page.get_by_label("Show").select_option("accepted")
        assert cards.count() == 3
        page.get_by_label("Search").fill("BAKED 1 pies")
        assert cards.get_by_role("button").all_inner_texts() == ["▶ f1", "▶ f2", "▶ m1"]
        page.get_by_role("button", name="m1").click()
        page.wait_for_function("() => player.ended")
        assert page.evaluate("player.src") == spoken_set.audio_path(spoken_set.clips[5]).as_uri()
