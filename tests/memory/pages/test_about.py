import html
import io
import re

import pytest
from django.utils.html import strip_tags

from agents.pages.wording import TECHNICAL
from memory.pages.questions import question_about
from tests.memory.pages.test_memory_pages import portal, shown
from tests.support import Api, run_jobs, texts

BACK = {"back": "/about/"}


def read(response):
    """The page as it is read, which must never be technical."""
    text = " ".join(
        html.unescape(strip_tags(response.text.partition("<main")[2].partition(">")[2].replace("</p>", " "))).split()
    )
    assert not TECHNICAL.search(re.sub(r"\S+/\S+", "", text)), text  # but for the names of time zones
    return text


def lines(response):
    return {title: [line.memory.text for line in lines] for title, lines in response.context["sections"]}


def undo(client, response):
    return client.post(re.search(r'action="(/activity/[^"]+/undo/)"', response.text)[1], BACK, follow=True)


@pytest.fixture
def club(api, me):
    api.ok("spaces", name="club", members=[me, "ben", "account:999", "cus_8f31c2a9"])
    api.learn("Morning! The shed key is kept under the blue pot.", "What is a good name?", user="ben", space="club")
    return api.facts("ben")[0]["id"]


def test_signing_in_leads_to_about_you_once_something_is_known(api, client, member):
    account = member("ana", password="a long pass phrase")

    def lands():
        client.logout()
        form = client.get("/").url
        return client.post(form, {"username": "ana", "password": "a long pass phrase"}, follow=True).request[
            "PATH_INFO"
        ]

    assert lands() == "/"
    api.remember("Likes tea", f"account:{account.pk}")
    assert lands() == "/about/"


def test_every_assistant_shows_at_once_and_only_those_that_hold_something(api, client, me):
    for name in ("coach", "merger-talks"):
        api.ok("agents", name=name, learns_own_work=True)
    api.learn("I live in Leeds.", "I need to renew my passport.", user=me)
    promise = {"role": "assistant", "content": "I will send you a training plan by Friday."}
    api.learn("I'm allergic to peanuts.", promise, user=me, agent="coach")
    api.remember("The gym opens at six", None, agent="coach", pinned=True)

    about = client.get("/about/")

    assert (lines(about)["Home"], lines(about)["Health"]) == (["I live in Leeds."], ["I'm allergic to peanuts."])
    assert (len(lines(about)["Still open"]), "gym" in about.text) == (2, False)
    assert "The assistant’s promise" in read(about)
    for page in ("/about/", "/memories/", "/memories/?q=peanut&", "/timeline/", "/activity/"):
        narrowed = client.get(page + "?" * ("?" not in page) + "agent=default")
        assert ("peanuts" in read(client.get(page)), "peanuts" in read(narrowed)) == (True, False), page
    assert not any("merger-talks" in client.get(page).text for page in ("/", "/about/", "/data/"))


def test_what_is_added_goes_to_the_assistant_that_the_person_uses(api, client):
    api.ok("agents", name="coach")
    api.remember("Runs on Sundays", agent="coach")

    client.post(f"{portal(api)}memories/", {"text": "Keeps bees"})

    assert texts(api.facts(agent="coach")) == ["Keeps bees", "Runs on Sundays"]


def test_a_search_returns_only_what_fits(api, client, me):
    api.learn("I'm allergic to peanuts.", "I drink black coffee.", "I play the cello.", user=me)

    for query in ("peanut", "pean", "allergy"):
        assert shown(client.get("/memories/", {"q": query})) == ["I'm allergic to peanuts."]


def test_adding_says_what_it_replaced_and_a_replaced_fact_can_be_made_current(api, client, me):
    old = api.remember("I live in Leeds.", me)["id"]

    added = client.post("/memories/", {"text": "I moved to York."}, follow=True)

    assert "replaces something. I moved to York. Instead of I live in Leeds. Undo" in read(added)
    assert "York" not in str(client.cookies)
    assert "Since replaced by I moved to York." in read(client.get("/activity/"))
    assert "Undo" not in read(client.get(f"/memories/{old}/"))
    again = client.post("/memories/change/", {"do": f"reinstate:{old}"} | BACK, follow=True)
    assert "kept too: “I moved to York.”" in read(again)
    undo(client, again)
    assert texts(api.facts(me)) == ["I moved to York."]


def test_a_correction_that_repeats_another_memory_keeps_the_draft_and_names_no_id(api, client, me):
    key = [api.remember(text, me)["id"] for text in ("Keeps bees", "Plays the cello")][1]

    refused = client.post(f"/memories/{key}/", {"text": "Keeps bees", "kind": "semantic"} | BACK)

    assert (refused.status_code, refused.context["form"]["text"].value()) == (409, "Keeps bees")
    assert "Another memory already says this." in read(refused)


@pytest.mark.parametrize(("answer", "current"), [("yes", 2), ("no", 1)])
def test_a_doubt_is_a_question_with_one_answer(api, client, me, answer, current):
    key = api.remember("I live in Leeds.", me, pinned=True)["id"]
    api.learn("I moved to York.", user=me)
    assert "Do you still live in Leeds? You have since said: “I moved to York.”" in read(client.get("/about/"))

    answered = client.post(f"/memories/{key}/answer/", {"answer": answer} | BACK, follow=True)

    assert (len(api.facts(me)), "Do you still" in read(answered)) == (current, False)
    assert ("Instead of I live in Leeds. Undo" in read(answered)) == (answer == "no")
    undo(client, answered)
    assert len(api.facts(me)) == 2
    assert ("Do you still live in Leeds?" in read(client.get("/about/"))) == (answer == "yes")


@pytest.mark.parametrize(
    ("statement", "question"),
    [
        ("I'm vegetarian.", "Are you still vegetarian?"),
        ("I cycle to work with my son.", "Do you still cycle to work with your son?"),
        ("I've got a cat.", "Do you still have a cat?"),
        ("My manager is Ruta.", "Is your manager still Ruta?"),
        ("Works at Alder Maps", "Do you still work at Alder Maps?"),
        ("I have moved to York.", None),
        ("I don't eat meat.", None),
        ("I live in Leeds and I hate it.", None),
        ("My sister lives in Faro.", None),
    ],
)
def test_only_a_simple_statement_is_turned_round(statement, question):
    assert question_about(statement) == (question or f"Is this still true? “{statement}”")


def test_another_members_memory_shows_its_cited_words_and_cannot_be_changed(api, client, me, club):
    for page in ("/about/", "/memories/?q=shed", "/timeline/", "/spaces/club/", f"/memories/{club}/"):
        text = read(client.get(page))
        assert ("blue pot" in text, "From ben" in text) == (True, True), page
        assert not re.search("Morning|good name|No longer true Forget|Correct", text), page
    assert shown(client.get("/memories/?kind=excerpt")) == shown(client.get("/memories/?space=-")) == []

    for action in ("end", "pin", "forget"):
        client.post("/memories/change/", {"do": action, "id": club, "confirmed": "1"})
    client.post(f"/memories/{club}/", {"text": "The key is lost.", "kind": "semantic"})

    assert [(fact["text"], fact["pinned"]) for fact in api.facts("ben")] == [
        ("The shed key is kept under the blue pot.", False)
    ]


def test_nothing_goes_to_a_space_unless_it_is_meant_to(api, client, me, club, member):
    api.patch("spaces/club", add=[f"account:{member('cleo').pk}"])
    assert "You, ben, cleo and 2 others 1 memory" in read(client.get("/spaces/"))

    client.post("/memories/?space=club", {"text": "Keeps bees"})
    client.post("/data/import/", {"file": io.BytesIO(b"- Plays the cello")})
    client.post("/data/import/", {"file": io.BytesIO(b"- Owes money"), "space": "club"})
    client.post("/spaces/club/", {"text": "Work days are Saturdays"})
    client.post("/data/import/", {"file": io.BytesIO(b"- The gate sticks"), "space": "club", "shared": "on"})
    run_jobs()

    assert {fact["text"]: fact["space"] for fact in api.facts(me)} == {
        "Keeps bees": None,
        "Plays the cello": None,
        "Work days are Saturdays": "club",
        "The gate sticks": "club",
    }


def test_a_leaver_sees_nothing_of_the_space(api, client, me, club):
    api.patch("spaces/club", remove=[me])

    assert not any("club" in client.get(page).text for page in ("/about/", "/memories/", "/spaces/", "/timeline/"))
    assert {client.get(page).status_code for page in ("/spaces/club/", "/about/?space=club", f"/memories/{club}/")} == {
        404
    }


def test_but_can_see_and_forget_what_they_shared_there(api, client, me, club):
    own = api.remember("The gate code is on my fridge", me, space="club")
    assert "fridge" not in read(client.get("/spaces/"))
    api.patch("spaces/club", remove=[me])

    assert 'href="/spaces/"' in client.get("/about/").text
    page = read(client.get("/spaces/"))
    assert "The gate code is on my fridge" in page and "blue pot" not in page and "is private" not in page
    client.post("/memories/change/", {"do": "forget", "id": own["id"], "confirmed": "1", "back": "/spaces/"})

    assert "have left" not in read(client.get("/spaces/"))
    assert [fact["author"] for fact in api.facts("ben", space="club")] == ["ben"]


def test_a_link_that_is_bound_to_a_space_shows_nothing_private(api, client, me, club):
    api.remember("Owns a quokka", me)
    root = portal(Api(space="club"), me)

    pages = [read(client.get(root + page)) for page in ("about/", "memories/", "timeline/", "activity/", "data/")]

    assert ("blue pot" in pages[0], "Everyone in club" in pages[1], "quokka" in "".join(pages)) == (True, True, False)


def test_an_import_is_not_done_until_it_has_been_learned_from(api, client, me):
    api.load([{"role": "user", "content": "I live in Leeds."}], me)
    assert "1 message stored. Still reading 1 chat" in read(client.get("/data/"))

    run_jobs()

    assert "1 message stored. 1 thing learned from them." in read(client.get("/data/"))


def test_an_import_that_needs_an_option_names_it_as_the_form_does(api, client, me):
    api.upload("text,date\nKeeps bees,03/04/2024\n", me)

    assert "could have the day or the month first. Say which under Options" in read(client.get("/data/"))
