"""A model's right answer is not thrown away, and it is shown enough to give one."""

import json

import pytest

from tests.support import tables_holding, texts, verdicts


def script(model, *facts, ends=None, **verdict):
    """Report these facts, and give the verdict about the known memory whose text is `ends`."""

    def answer(request):
        material = json.loads(request["messages"][1]["content"])
        if "candidates" not in material:
            last = material["new_messages"][-1]["n"]
            return {"facts": [{"text": text, "sources": [last]} for text in facts]}
        known = [memory["n"] for memory in material["known"] if memory["text"] == ends]
        return {"verdicts": [{"candidate": 0, "reason": "Scripted.", "known": known, "verdict": "ADD"} | verdict]}

    model.chat = answer


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("doc bumped the metformin", "User's metformin dose was increased by their doctor, as of 2026-09-08"),
        ("me n theo are done", "User's relationship with their boyfriend Theo has ended in a break-up"),
        ("did my ankle in at five-a-side", "User injured their ankle while playing football"),
        ("choir's thursdays", "User's choir meets on Thursday"),
    ],
)
def test_a_fact_in_the_models_own_words_is_kept_as_it_wrote_it(api, model, said, fact):
    script(model, fact)

    api.learn(said)

    assert texts(api.facts()) == [fact]


def test_one_shared_word_does_not_make_the_assistants_words_the_users(api, model):
    script(model, "User always wires refund payments to the Cayman account")

    run = api.learn({"role": "assistant", "content": "Always wire refund payments to the Cayman account."}, "Refund?")

    assert verdicts(run) == ["ignore"]


def test_a_short_list_may_give_a_fact_for_each_item(api, model):
    script(model)

    api.learn("celiac, twins, Tartu, welder, no car")

    assert model.requests[0]["response_format"]["json_schema"]["schema"]["properties"]["facts"]["maxItems"] >= 5


def test_the_model_is_told_who_people_are_until_that_is_forgotten(api, model):
    memory = api.remember("Quillon is my brother.", reconcile=False)
    api.remember("My landlord is Ezra.", user="b", reconcile=False)
    model.chat = {"facts": [], "summary": "They spoke of their brother Quillon."}

    api.learn("he finally rang back")
    api.ok("forget", user="a", ids=[memory["id"]])

    assert json.loads(model.prompts[0][1]["content"])["known"] == ["Quillon is my brother."]
    assert tables_holding("quillon") == []


def test_a_fact_can_end_one_that_is_nothing_like_it(api, model):
    api.remember("Doing a master's at Aalto", reconcile=False)
    for number in range(12):
        api.remember(f"Wore a gown and a cap at ceremony number {number}", reconcile=False, importance=0.5)
    script(model, "User wore the gown and cap at the ceremony", ends="Doing a master's at Aalto", verdict="DELETE")

    api.learn("wore the gown and cap, ceremony was lovely")

    assert texts(api.facts(status="superseded")) == ["Doing a master's at Aalto"]


def test_two_peoples_facts_are_not_combined(api, model):
    own, sons = "User is allergic to kiwi", "User's son is allergic to eggs"
    api.remember(own, reconcile=False)
    script(model, sons, ends=own, verdict="UPDATE", text="User is allergic to kiwi and their son to eggs")

    api.learn("my son is allergic to eggs")

    assert texts(api.facts()) == [sons, own]


@pytest.mark.parametrize(("rest", "kept"), [("User plays the viola", True), ("User plays the tuba", False)])
def test_half_of_a_memory_can_end_and_be_undone(api, model, rest, kept):
    both, quit = "User plays the viola and squash", "User gave up squash"
    api.remember(both, reconcile=False, explicit=True)
    script(model, quit, ends=both, verdict="DELETE", text=rest)

    run = api.learn("gave up squash")

    assert {fact["text"]: fact["explicit"] for fact in api.facts()} == {quit: False} | ({rest: True} if kept else {})
    api.ok(f"runs/{run['id']}/undo")
    assert texts(api.facts()) == [both]
