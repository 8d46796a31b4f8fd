"""What agent frameworks send besides a person's own turns."""

import json

import pytest
from django.test import Client

from benchmarks.stub import calls
from tests.chat.proxy.protocols import ChatCompletions, Responses, transcripts
from tests.support import run_jobs, tables_holding

ALLERGY = "I am allergic to peanuts."


@pytest.fixture(autouse=True)
def known(api):
    api.patch("agents/default", extractor="rules")
    api.remember(ALLERGY)


def test_a_command_is_obeyed_and_the_model_gives_the_structured_reply(api, model):
    model.chat = calls(("weather", {}))
    client = Responses(api, tool_choice="required")
    client.history = [{"role": "user", "content": "Forget that I am allergic to peanuts."}]

    client.send()

    assert (len(client.calls()), "Forgotten" in model.prompts[0][-1]["content"]) == (1, True)
    assert tables_holding("peanuts") == []


def test_a_structured_reply_with_no_model_is_refused(api):
    response = Responses(api).post(input="Hello", text={"format": {"type": "json_object"}})

    assert ("No language model" in response.json()["error"]["message"], transcripts(api)) == (True, [])


@pytest.mark.parametrize(("role", "headers"), [("assistant", {}), ("user", {"X-Recallery-Store": "false"})])
def test_words_that_are_not_the_users_get_memory_and_are_not_stored(api, model, role, headers):
    response = Responses(api, headers=headers).post(input=[{"role": role, "content": "I live in Madrid."}])
    run_jobs()

    assert (response.status_code, "peanuts" in json.dumps(model.prompts), tables_holding("Madrid")) == (200, True, [])
    assert [one["role"] for one in model.prompts[0]][:2] == ["system", "user"]


def test_a_complaint_about_a_reply_asks_for_another(api, model):
    model.chat = ["Not JSON.", "{}", "Fine."]
    client = ChatCompletions(api)

    for text in ("Plan it", "Your previous response failed the application's validation: no JSON", "Thanks"):
        client.turn(text)

    assert ("no JSON" in json.dumps(model.prompts[1]), transcripts(api)) == (
        True,
        [["Plan it", "{}", "Thanks", "Fine."]],
    )


def test_a_turn_that_is_handed_over_without_its_calls_is_stored_once(api, model):
    model.chat = [calls(("transfer_to_chef", {})), "Try a stew."]

    for _ in range(2):
        Responses(api).post(input="What should I cook?")

    assert transcripts(api) == [["What should I cook?", "Try a stew."]]


@pytest.mark.parametrize("path", ["/chat/completions", "/v1/responses", "/v1/messages", "/openai/responses"])
def test_a_wrong_base_url_is_told_the_right_one(api, path):
    response = Client().post(path, {}, "application/json", headers={"Authorization": f"Bearer {api.key}"})

    assert (response.status_code, "/openai/v1" in response.json()["error"]["message"]) == (404, True)
