import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        problems = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        yield page
        assert problems == []


def test_the_first_owner_tells_something_and_is_reminded_in_a_new_chat(running, page):
    def send(text):
        page.get_by_label("Message", exact=True).fill(text)
        page.keyboard.press("Enter")

    page.goto(re.search(r"one-time link: (\S+)", running.output)[1])
    page.locator("[name=password1]").fill("a long pass phrase")
    page.locator("[name=password2]").fill("a long pass phrase")
    page.get_by_role("button", name="Create the account").click()

    send("My dog is called <b>Biscuit</b>.")
    expect(page.locator(".message")).to_have_count(2)
    expect(page).to_have_url(re.compile("/chat/"))
    send("I work nights.")
    expect(page.locator(".message")).to_have_count(4)

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill("a long pass phrase")
    page.get_by_role("button", name="Sign in").click()
    send("What is my dog called?")

    expect(page.locator(".message.assistant")).to_contain_text("<b>Biscuit</b>")
    expect(page.locator("nav li")).to_have_count(2)


def test_the_api_reference_renders(running, page):
    page.goto(f"{running.url}/api/docs")

    expect(page.get_by_text("/api/v1/recall").first).to_be_visible()
