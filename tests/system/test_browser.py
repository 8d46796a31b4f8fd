"""One installation and one browser, driven in the order of the tests, as a new owner would."""

import os
import re
import shutil
import threading
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from benchmarks.installation import Installation
from benchmarks.stub import Stream, Stub
from tests.homes import prepared

MARKUP = "<img src=x onerror=alert(1)>"
PASSWORD = "a long pass phrase"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    stub = Stub()
    with Installation(prepared(tmp_path_factory.mktemp("home"))) as installation:
        installation.create_key()
        installation.start(OPENAI_BASE_URL=stub.url, RECALLERY_CHAT_MODEL="scripted", RECALLERY_EXTRACTOR="rules")
        installation.stub = stub
        yield installation
    stub.close()


@pytest.fixture(scope="module")
def owner(served):
    """A browser in which the first owner has chosen a password."""
    with sync_playwright() as playwright:
        names = ["chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path]
        if (program := next(filter(None, map(shutil.which, names)), None)) is None:
            advice = "The browser tests need Chromium: put it on PATH, or run `.venv/bin/playwright install chromium`."
            (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
        context = playwright.chromium.launch(executable_path=program).new_context(base_url=served.url)
        page = context.new_page()
        page.goto(re.search(r"one-time link: (\S+)", served.output)[1])
        page.locator("[name=password1]").fill(PASSWORD)
        page.locator("[name=password2]").fill(PASSWORD)
        press(page, "Create the account")
        yield context


@pytest.fixture
def page(owner, served):
    served.post("erase", user="account:1")
    served.stub.chat = "Noted."
    page, problems = owner.new_page(), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: problems.append("Markup ran."))
    yield page
    page.close()
    assert problems == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def check(page):
    """Accessible, no wider than the screen, and with markup left as text."""
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    found = Axe().run(page, options={"preload": False, "resultTypes": ["violations"]}).response["violations"]
    assert [(one["id"], one["nodes"][0]["target"]) for one in found if one["impact"] in ("serious", "critical")] == []


def test_tell_end_recall_correct_and_forget(served, page):
    page.goto("/")
    press(page, "Sign out")
    check(page)
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    send(page, "My dog is called Biscuit.")
    press(page, "End chat")
    expect(page.locator(".learned")).to_contain_text("Learned: My dog is called Biscuit.")

    page.get_by_role("link", name="New chat").click()
    served.stub.chat = lambda request: "**Biscuit.**" if "Biscuit" in request["messages"][-1]["content"] else "Who?"
    send(page, "What is my dog called?")
    page.get_by_text(re.compile(r"memor\w+ used")).click()
    expect(page.locator(".assistant strong")).to_have_text("Biscuit.")
    expect(page.locator(".used")).to_contain_text("Chosen because")
    check(page)

    page.locator(".used a").first.click()
    expect(page.locator("mark")).to_have_text("My dog is called Biscuit.")
    page.get_by_text("Correct it").click()
    page.get_by_label("What is remembered").fill("My dog is called Waffle.")
    press(page, "Save")
    expect(page.get_by_role("status").locator("ins")).to_have_text("Waffle.")
    check(page)

    press(page, "Forget…")
    expect(page.locator("del").first).to_have_text("My dog is called Biscuit.")
    check(page)
    press(page, "Forget for good")
    expect(page.get_by_text("No current facts")).to_be_visible()
    assert not re.search("Biscuit|Waffle", served.request("GET", "/api/v1/export?user=account:1")[1])


def test_a_reply_streams_can_be_stopped_and_tried_again(served, page):
    stopped = threading.Event()

    def pieces():
        yield "The **first** words"
        stopped.wait(30)

    served.stub.chat = [Stream(pieces(), finish=None), "All of it."]
    page.goto("/")
    send(page, "Tell me a story")
    expect(page.locator(".assistant strong")).to_have_text("first")

    press(page, "Stop")
    stopped.set()
    press(page, "Try again")

    expect(page.locator(".message > :first-child")).to_have_text(["Tell me a story", "All of it."])


def test_what_is_learned_in_the_background_is_announced_and_can_be_undone(served, page):
    page.goto("/")
    send(page, "I keep bees.")
    expect(page.get_by_role("button", name="End chat")).to_be_visible()

    served.post("runs", user="account:1", session=page.url.split("/")[-2], wait=True)
    press(page, "Undo: I keep bees.")

    expect(page.get_by_text("Undone.")).to_be_visible()
    assert "bees" not in served.request("GET", "/api/v1/memories?user=account:1&kind=semantic")[1]


def test_the_connect_page_shows_a_new_key_once(page):
    page.goto("/connect/")
    page.get_by_label("What the key is for").fill(MARKUP)
    press(page, "Make a key")
    expect(page.locator("main")).to_contain_text("mcpServers")
    check(page)

    page.reload()

    expect(page.locator("main")).to_contain_text("made already")
    expect(page.locator("main")).not_to_contain_text("mcpServers")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)


def test_import_search_and_select(page):
    page.goto("/data/")
    page.get_by_label("File to import").set_input_files(
        Path(__file__).parent.parent / "memory/transfer/samples/list.md"
    )
    press(page, "Import")
    expect(page.locator("#imports")).to_contain_text("4 memories stored")

    page.get_by_role("link", name="Memories").click()
    page.get_by_label("Select all").check()
    press(page, "Pin")
    expect(page.locator(".rows").get_by_text("Pinned")).to_have_count(4)
    page.get_by_label("Search memories").fill("rye")

    expect(page).to_have_url(re.compile("q=rye"))
    expect(page.locator(".rows a").first).to_have_text("Bakes rye bread")


def test_markup_stays_text_on_every_page_on_a_phone_in_the_dark(served, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    served.stub.chat = f"{MARKUP} ![x](x)"
    page.goto("/")
    send(page, f"{MARKUP} is what I keep in my shed")
    press(page, "End chat")
    served.request(
        "POST",
        "/api/v1/imports?user=account:1&wait=true",
        {"type": "entity", "name": MARKUP, "observations": ["Sails"]},
    )

    for name in ("About you", "Memories", "Timeline", "Graph", "Activity", "Your data", "New chat"):
        press(page, "Menu")
        page.get_by_role("link", name=name, exact=True).click()
        if name != "Your data":
            expect(page.locator("body")).to_contain_text(MARKUP)
        check(page)


def test_a_portal_link_needs_no_account_and_ends_with_erasure(served, owner, page):
    served.post("memories", user="guest", text="My sister Ines works at Borealis")
    link = served.post("portal-links", user="guest")["url"]
    guest = owner.browser.new_page()

    guest.goto(link)
    guest.get_by_role("link", name="Graph").click()
    guest.get_by_role("link", name="Ines, person").click()
    expect(guest.get_by_role("link", name="My sister Ines works at Borealis")).to_be_visible()
    guest.get_by_role("link", name="Your data").click()
    guest.get_by_label("Type erase to confirm").fill("erase")
    press(guest, "Erase everything")

    expect(guest.get_by_text("This is your receipt")).to_be_visible()
    assert guest.goto(link).status == 404


def test_an_operator_undoes_a_run(served, page):
    for text in ("I live in Porto.", "I moved to Graz."):
        said = [{"role": "user", "content": content} for content in (text, MARKUP)]
        served.post("messages", user="customer", session=text[:6], messages=said)
        run = served.post("sessions/end", user="customer", session=text[:6], wait=True)["run"]
    for address in ("/admin/", "/admin/agents/apikey/add/", "/admin/playground/"):
        page.goto(address)
        check(page)

    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name=f"Run {run['id'][:8]}").click()
    check(page)
    page.get_by_role("link", name="Undo this run").click()
    press(page, "Undo it")

    expect(page.get_by_text("It is undone.")).to_be_visible()
    assert "Porto" in served.request("GET", "/api/v1/memories?user=customer&kind=semantic")[1]


def test_an_owner_removes_an_operator_and_takes_over_one_key(served, owner, page):
    page.goto("/admin/agents/invitation/add/")
    page.get_by_label("Role").select_option("operator")
    press(page, "Save")
    operator, keys = owner.browser.new_page(base_url=served.url), []
    operator.goto(page.locator("#secret").inner_text())
    for name, value in {"username": "olga", "password1": PASSWORD, "password2": PASSWORD}.items():
        operator.locator(f"[name={name}]").fill(value)
    press(operator, "Create the account")
    for name in ("Shop", MARKUP):
        operator.goto("/admin/agents/apikey/add/")
        operator.get_by_label("Name").fill(name)
        press(operator, "Save")
        keys.append(operator.locator("#secret").inner_text())
    operator.reload()
    expect(operator.get_by_text("made already")).to_be_visible()

    page.goto("/admin/agents/membership/")
    page.get_by_role("link", name="olga").click()
    check(page)
    page.get_by_role("link", name="Delete").click()
    expect(page.get_by_role("checkbox")).to_have_count(2)
    page.get_by_label("Take over the key Shop").check()
    check(page)
    press(page, "Yes, I’m sure")

    expect(page.get_by_text("you took over: 1")).to_be_visible()
    answers = [page.request.get("/api/v1/users", headers={"Authorization": f"Bearer {key}"}) for key in keys]
    assert [answer.status for answer in answers] == [200, 401]
    operator.goto("/")
    assert "/accounts/login/" in operator.url


def test_the_api_reference_renders(page):
    page.goto("/api/docs")

    expect(page.get_by_text("/api/v1/recall").first).to_be_visible()
