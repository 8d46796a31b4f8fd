"""The remembered person, with a portal link and a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.system.test_browser import MARKUP, check, owner, page, press, served  # noqa: F401

pytestmark = pytest.mark.slow


@pytest.fixture
def tell(served):  # noqa: F811
    def tell(user, text, **place):
        served.post("messages", user=user, session=text[:12], messages=[{"role": "user", "content": text}], **place)
        place.pop("space", None)
        served.post("sessions/end", user=user, session=text[:12], wait=True, **place)

    return tell


def open_line(tab, text):
    line = tab.locator(".line", has=tab.locator("summary", has_text=text))
    line.locator("> summary").click()
    return line


def test_on_a_phone_a_question_is_answered_and_lines_are_corrected_ended_and_forgotten(served, page, tell):  # noqa: F811
    served.post("agents", name="coach")
    served.post("memories", user="marit", text="I live in Leeds.", pinned=True)
    tell("marit", "I moved to York. I need to renew my passport.")
    tell("marit", "I'm allergic to peanuts.", agent="coach")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(served.post("portal-links", user="marit")["url"])
    notice = page.get_by_role("status")

    expect(page.locator(".questions")).to_contain_text("Do you still live in Leeds?")
    press(page, "No")
    expect(notice).to_contain_text("Instead of I live in Leeds.")

    line = open_line(page, "peanuts")
    expect(line.locator("blockquote")).to_contain_text("I'm allergic to peanuts.")
    line.get_by_text("Correct").click()
    check(page)
    line.get_by_label("What is remembered").fill("I'm allergic to walnuts.")
    press(page, "Save")
    expect(notice.locator("del")).to_have_text("peanuts.")
    press(page, "Undo")

    open_line(page, "York").get_by_role("button", name="No longer true").click()
    expect(page.locator(".line", has_text="York")).to_have_count(0)
    open_line(page, "passport").get_by_role("button", name="Forget…").click()
    press(page, "Forget for good")
    press(page, "Menu")
    page.get_by_role("link", name="Timeline").click()
    press(page, "Still true: I live in Leeds.")
    expect(notice).to_contain_text("Current again.")

    page.get_by_label("Assistant", exact=True).select_option("coach")
    expect(page.locator(".timeline a")).to_have_text(["I'm allergic to peanuts."])
    facts = json.loads(served.request("GET", "/api/v1/memories?user=marit&kind=semantic")[1])["results"]
    assert [fact["text"] for fact in facts] == ["I live in Leeds."]


def test_a_member_reads_a_space_and_shares_knowingly(served, page, tell):  # noqa: F811
    served.post("spaces", name="Allotment club", members=["account:1", "tomas"])
    tell("tomas", "Morning! The shed key is kept under the blue pot.", space="Allotment club")
    page.goto("/spaces/")
    expect(page.locator(".rows")).to_contain_text("You and tomas")

    page.get_by_role("link", name="Allotment club").click()
    page.get_by_label("Something to share").fill(f"The gate says {MARKUP}")
    press(page, "Share")
    page.get_by_text("Import a file into this space").click()
    page.get_by_label("File to import").set_input_files({"name": "a.md", "mimeType": "", "buffer": b"- Dues are 20"})
    page.get_by_label(re.compile("may read all")).check()
    check(page)
    press(page, "Import")
    page.get_by_role("link", name="See them").click()
    expect(page.locator(".rows .shared")).to_have_count(3)

    page.get_by_role("link", name="The shed key").click()
    expect(page.locator("blockquote")).to_contain_text("tomas")
    expect(page.locator("main")).not_to_contain_text("Morning")
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
