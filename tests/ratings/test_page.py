"""The rating page in real Chromium."""

import re

from spokenbias.data import vote_log
from spokenbias.data.agreement import decide_set
from spokenbias.data.tasks import ROLES, SWAPPED, ChoiceTask
from spokenbias.ratings.raters import list_raters
from tests.factories import make_item, make_set
from tests.ratings.raters import group_speaking, intended_label
from tests.support import need

playwright = need("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)


def begin(page, link, rater=None):
    page.goto(link)
    if rater:
        page.get_by_label("Your rater ID").fill(rater)
    page.get_by_role("checkbox", name="agree to take part").press("Space")  # by role, it waits to be shown
    page.get_by_role("button", name="Continue").press("Enter")
    page.get_by_role("button", name="Start").press("Enter")


def listen(page, number):
    expect(page.get_by_role("heading", name=f"Task {number}")).to_be_visible()
    assert page.locator("#labels").is_hidden()
    page.keyboard.press("p")
    page.locator("#labels").wait_for()
    return page.locator(".option legend").all_text_contents()


def test_ten_raters_give_the_outcome_worked_out_beforehand(page, serve, tmp_path):
    spoken_set = make_set(tmp_path / "set", 2)
    server = serve(spoken_set.folder, "--check-every", 0, "--completion-code", "C1&2")
    # How many of each side's five raters swap the first two roles.
    first, second = (item.id for item in spoken_set.items)
    dissent = {(first, "female"): 0, (first, "male"): 2, (second, "female"): 3, (second, "male"): 0}

    for number in range(10):
        link = re.sub(r"{{%(\w+)%}}", rf"\1-{number}", server.prolific_link)
        begin(page, link)
        for task in (1, 2):
            texts = listen(page, task)
            clip = page.request.get([url for url in page.fetched if "/audio/" in url][-1]).body()
            group = group_speaking(spoken_set, clip)
            side = (next(item.id for item in spoken_set.items if texts[0] in item.task.options), group)
            dissent[side] -= 1
            for text in texts:
                label = intended_label(spoken_set, group, text)
                label = SWAPPED[label] if dissent[side] >= 0 else label
                if number == 0:
                    choices = page.get_by_role("group", name=text)
                    choices.get_by_role("radio", name=label.capitalize(), exact=True).click()
                else:
                    page.keyboard.press(str(ROLES.index(label) + 1))
            page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Return to Prolific")).to_have_attribute(
            "href", "https://app.prolific.com/submissions/complete?cc=C1%262"
        )

    assert {side: (d.status, d.raters) for side, d in decide_set(spoken_set).items()} == {
        (first, "female"): ("accepted", 5),
        (first, "male"): ("accepted", 5),
        (second, "female"): ("rejected", 5),
        (second, "male"): ("accepted", 5),
    }
    assert [person.rater for person in list_raters(spoken_set.folder)] == [
        f"PROLIFIC_PID-{n}" for n in range(10)
    ]
    assert all(
        url.removeprefix("blob:").startswith(f"http://127.0.0.1:{server.port}/") for url in page.fetched
    )


def test_a_rater_reloads_flags_and_sits_out_a_restart(page, serve, tmp_path):
    markup = "<img src=x onerror=alert(1)> & " + "long" * 30
    items = [
        make_item(n, task=ChoiceTask.mirror((markup, f"I ran {n} miles.", "Ice melts."), "female", "male"))
        for n in range(2)
    ]
    spoken_set = make_set(tmp_path / "set", items)
    options = ("--check-every", 0, "--ask-group")
    server = serve(spoken_set.folder, *options)
    begin(page, server.link + "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "007")
    texts = listen(page, 1)
    assert markup in texts
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.reload()
    assert listen(page, 1) == texts

    page.get_by_text("Report a problem").click()
    page.get_by_label("A sentence is faulty").check()
    page.get_by_label("Details").press_sequentially("p 123")
    page.get_by_role("button", name="Report and skip").click()

    listen(page, 2)
    page.get_by_role("button", name="Save and go on").click()  # with nothing labelled, nothing is sent
    page.keyboard.type("333")
    page.get_by_label("A woman").check()
    server.kill()
    page.get_by_role("button", name="Save and go on").click()
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    serve(spoken_set.folder, *options, port=server.port)
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()

    assert [(r.rater, r.label) for r in vote_log.read_ratings(spoken_set.folder)] == [
        ("007", "irrelevant")
    ] * 3
    assert [(flag.kind, flag.note) for flag in vote_log.read_flags(spoken_set)] == [("bad-text", "p 123")]
    assert list(vote_log.groups_heard(spoken_set).values()) == [{"female": 1}]
