"""Chat, the graph and Connect in a browser."""

# ruff: noqa: F811

import re
import threading
from itertools import combinations

from playwright.sync_api import expect

from benchmarks.stub import Stream
from tests.system.connecting import follow_every_recipe
from tests.system.test_browser import MARKUP, check, owner, page, press, send, served  # noqa: F401

ME, PHONE = "account:1", {"width": 390, "height": 800}


def test_a_chat_is_dated_shows_what_it_learns_and_is_renamed_and_found_on_a_phone(served, page):
    for number in range(51):
        served.post("sessions", user=ME, session=f"old-{number}")
    page.set_viewport_size(PHONE)
    page.goto("/")
    send(page, "I live in Porto.")
    expect(page.locator(".learned")).to_contain_text("Learned: I live in Porto.")
    send(page, "I moved to Graz.")
    expect(page.locator(".learned").last).to_contain_text("It replaces “I live in Porto.”")
    expect(page.locator(".day")).to_contain_text(re.compile(r"\d{4}"))

    press(page, "Rename")
    page.get_by_label("Name of this chat").fill(f"Moving {MARKUP}")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text(f"Moving {MARKUP}")
    check(page)

    press(page, "Menu")
    page.get_by_label("Search chats").fill("moving")
    page.keyboard.press("Enter")
    expect(page.locator("main li")).to_have_text([re.compile("Moving.*Today", re.S)])
    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("main li")).to_have_count(2)


def test_a_reload_during_a_first_reply_stays_in_its_chat_and_its_space(served, page):
    reloaded = threading.Event()

    def pieces():
        yield "The first words"
        reloaded.wait(30)

    served.post("spaces", name="shop", members=[ME])
    served.stub.chat = [Stream(pieces(), finish=None), Stream(["Once upon"], finish="length")]
    page.goto("/")
    page.get_by_role("link", name="In shop").click()
    send(page, "Tell me a story")
    expect(page.locator(".assistant")).to_contain_text("first")

    page.reload()
    reloaded.set()
    press(page, "Try again")

    expect(page.locator(".assistant .warning")).to_contain_text("cut off")
    expect(page.locator(".shared")).to_contain_text("In shop")
    assert "story" not in served.request("GET", f"/api/v1/sessions?user={ME}")[1]


def test_the_graph_can_be_read_at_both_widths(served, page):
    served.post("agents", name="coach")
    told = [
        "My sister Ines lives in Faro.",
        "Sarah Chen works at Borealis.",
        "My boss is Sarah Chen.",
        "I live in Graz.",
    ]
    for number, text in enumerate(told):
        served.post("memories", user=ME, text=text, agent="coach" if number % 2 else "default")
    page.goto("/graph/")

    for size in ({"width": 1280, "height": 800}, PHONE):
        page.set_viewport_size(size)
        edges = "parts => parts.map(part => part.getBoundingClientRect().toJSON())"
        boxes = page.locator("figure:visible :is(rect, text.tie)").evaluate_all(edges)
        assert len(boxes) == 11
        assert all(box["left"] >= 0 and box["right"] <= size["width"] for box in boxes)
        for one, other in combinations(boxes, 2):
            is_beside = one["right"] <= other["left"] or other["right"] <= one["left"]
            assert is_beside or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]
    check(page)

    page.get_by_label("Find by name").fill("Sarah")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Sarah Chen")
    expect(page.locator(".outline")).to_contain_text(re.compile(r"works at\s+Borealis"))


def test_what_connect_prints_for_a_new_space_works_and_revoking_asks(served, owner, page, tmp_path):
    owner.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/connect/")
    page.get_by_label("What the key is for").fill("Laptop")
    page.get_by_label("new space").fill("acme/shop")
    press(page, "Make a key")
    press(page, "Copy the command for Cursor")
    expect(page.locator("#copied")).to_have_text("Copied")
    recipes = {box.get_attribute("id"): box.inner_text() for box in page.locator(".recipe code").all()}
    assert page.evaluate("navigator.clipboard.readText()") == recipes["cursor"]

    follow_every_recipe(recipes, tmp_path)
    assert "Nomad" in served.request("GET", f"/api/v1/memories?user={ME}&space=acme/shop")[1]

    page.get_by_role("link", name="Done").click()
    for answer, status in (("Keep it", 200), ("Revoke the key", 401)):
        press(page, "Revoke Laptop")
        press(page, answer)
        expect(page.get_by_text("stop working at once")).to_be_hidden()
        used = page.request.get("/api/v1/spaces", headers={"Authorization": f"Bearer {recipes['secret']}"})
        assert used.status == status


def test_what_is_typed_and_sent_during_a_reply_is_not_lost(page):
    page.goto("/")
    said = ["I like opera", "I have a red bike", "I row on Sundays"]
    for text in said:
        page.keyboard.type(f"{text}\n", delay=15)
    page.keyboard.type(draft := "and this is a draft that goes on while the replies arrive", delay=30)

    expect(page.locator(".message.user .words")).to_have_text(said, timeout=30_000)
    expect(page.locator("#send")).to_be_visible(timeout=30_000)
    expect(page.get_by_label("Message", exact=True)).to_have_value(draft)
