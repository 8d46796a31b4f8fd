import json

import pytest

from tests.chat.proxy.protocols import ChatCompletions, transcripts

ASKED = "Is this safe with my allergy?"
SOURCES = '### Task:\nRespond.\n\n<context>\n<source id="1">I live on Mars.</source>\n</context>\n\n'


@pytest.fixture
def client(api, model):
    api.patch("agents/default", consolidation="off")
    api.remember("I am allergic to peanuts.")
    return ChatCompletions(api, headers={"X-OpenWebUI-Chat-Id": "c"})


@pytest.mark.parametrize(
    "sent",
    [
        SOURCES + ASKED,
        [{"type": "text", "text": SOURCES + ASKED}, {"type": "image_url", "image_url": {"url": "data:,x"}}],
        f'{SOURCES}<attached_files>\n<file type="file" id="1"/>\n</attached_files>\n\n{ASKED}',
        f"{ASKED}\n\n#### Code Interpreter\n\nYou have access to Python.",
    ],
)
def test_only_the_users_own_words_are_stored_and_they_get_memory(api, model, client, sent):
    client.turn(sent)
    client.history[0]["content"] = ASKED  # as later requests have it
    client.turn("Thanks")

    assert "peanuts" in json.dumps(model.prompts[0])
    assert transcripts(api) == [[ASKED, "Noted.", "Thanks", "Noted."]]


@pytest.mark.parametrize(
    "sent",
    ["### Task:\nGenerate a title.", 'You have been provided with a set of responses from various models to: "x"'],
)
def test_its_own_prompts_get_no_memory_and_are_not_stored(api, model, client, sent):
    client.turn(sent)

    assert (model.prompts, transcripts(api)) == ([[{"role": "user", "content": sent}]], [])
