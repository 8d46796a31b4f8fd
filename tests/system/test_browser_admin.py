"""An operator's everyday jobs, in a browser."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.system.test_browser import MARKUP, PASSWORD, check, owner, page, press, served  # noqa: F401

# ruff: noqa: F811


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def tell(served, user, session, *texts, **place):
    said = [{"role": "user", "content": text} for text in texts]
    served.post("messages", user=user, session=session, messages=said, **place)
    served.post("sessions/end", user=user, session=session, wait=True, **place)


def test_from_a_belief_to_its_message_and_an_undo_then_export_erasure_and_the_receipt(served, page):
    tell(served, "dana-81", "monday", "I love TypeScript.", "I keep bees.", MARKUP)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/admin/agents/enduser/")
    follow(page, "dana-81")
    check(page)

    follow(page, "I love TypeScript.")
    expect(page.locator("mark")).to_have_text("I love TypeScript.")
    page.get_by_role("link", name="Undo: I love TypeScript.").click()
    press(page, "Undo it")

    expect(page.get_by_text("The decision is undone.")).to_be_visible()
    facts = served.request("GET", "/api/v1/memories?user=dana-81&kind=semantic")[1]
    assert ("TypeScript" in facts, "bees" in facts) == (False, True)
    follow(page, "Open the conversation")
    expect(page.locator("tr:target")).to_contain_text("I love TypeScript.")
    check(page)

    follow(page, "dana-81")
    with page.expect_download() as export:
        press(page, "Export as JSON")
    assert json.loads(Path(export.value.path()).read_text())["user"]["id"] == "dana-81"
    follow(page, "Erase…")
    page.get_by_label("Your reference").fill("DSR-17, dana-81")
    press(page, "Erase for good")
    expect(page.get_by_role("link", name="Open the receipt")).to_be_visible()
    page.goto("/admin/agents/erasurereceipt/?q=DSR-17")
    page.get_by_role("link", name=re.compile("^Receipt ")).click()
    expect(page.locator(".receipt-page")).to_contain_text("DSR-17, [erased]")
    expect(page.get_by_role("button", name="Print")).to_be_visible()
    page.emulate_media(media="print")
    expect(page.locator("#header")).to_be_hidden()


def test_a_space_is_made_and_the_playground_explains_what_is_recalled_from_it(served, page):
    page.goto("/admin/agents/space/add/")
    page.get_by_label("Name").fill("acme/shop")
    page.get_by_label("Members").fill("ines\njon")
    page.get_by_label("Create the end users").check()
    press(page, "Save and continue editing")
    tell(served, "jon", "standup", "We deploy on Fridays.", space="acme/shop")

    follow(page, "ines")
    follow(page, "Try a recall")
    page.get_by_label("Query").fill("When do we deploy?")
    press(page, "Recall")

    expect(page.locator(".weights th")).to_have_text(["relevance", "similarity", "recency", "importance", "access"])
    expect(page.locator(".beside tbody tr").first).to_contain_text(re.compile(r"from jon.*× 0.980", re.S))
    check(page)


def test_a_provider_key_survives_an_error_and_is_dropped_only_when_asked(served, page):
    served.post("agents", name="coach")
    page.goto("/admin/agents/agent/")
    follow(page, "coach")
    page.get_by_label("Provider key").fill("sk-typed")
    page.get_by_label("Min score").fill("7")
    press(page, "Save")
    page.get_by_label("Min score").fill("0.2")
    press(page, "Save and test the connection")
    expect(page.locator(".messagelist .warning")).to_contain_text("No language model was called")
    expect(page.get_by_text("A key is stored")).to_be_visible()

    page.get_by_label("Provider url").fill("https://elsewhere.invalid/v1")
    press(page, "Save")
    expect(page.get_by_text("never sent to another URL")).to_be_visible()
    page.get_by_label("Remove the stored key").check()
    press(page, "Save and continue editing")

    expect(page.get_by_text("No key is stored")).to_be_visible()


def test_an_account_joins_a_second_tenant_and_an_open_tab_cannot_act_on_it(served, owner, page):
    page.goto("/admin/agents/tenant/add/")
    page.get_by_label("Name").fill("bakery")
    press(page, "Save")
    links = []
    for tenant in ("default", "bakery"):
        page.goto("/admin/agents/invitation/add/")
        page.locator("[name=tenant]").select_option(label=tenant)
        page.get_by_label("Role").select_option("operator")
        press(page, "Save")
        links.append(page.locator("#secret").inner_text())
    with owner.browser.new_context(base_url=served.url) as browser:
        tab, other = browser.new_page(), browser.new_page()
        tab.goto(links[0])
        for name, value in {"username": "olga", "password1": PASSWORD, "password2": PASSWORD}.items():
            tab.locator(f"[name={name}]").fill(value)
        press(tab, "Create the account")
        other.goto("/admin/agents/apikey/add/")

        tab.goto(links[1])
        press(tab, "Join bakery as operator")
        press(other, "Save")

        expect(other.get_by_text("Nothing was done.")).to_be_visible()
        follow(tab, "Admin")
        expect(tab.locator("#site-name")).to_contain_text("bakery")
        tab.goto("/")
        follow(tab, "Switch from bakery")
        check(tab)
        press(tab, "Switch to default (operator)")
        other.reload()
        expect(other.locator("#secret")).to_contain_text("rcl_")
