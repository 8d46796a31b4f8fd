import json

import openai
import pytest

from benchmarks.stub import Raw, Stream, calls


def said(text, role="user"):
    return {"role": role, "content": text}


@pytest.fixture
def ask(server, stub, user):
    own = {"provider_url": stub.url, "provider_key": "tenant-key", "chat_model": "scripted", "extractor": "rules"}
    server.post("agents", name=user, **own)
    return lambda *messages, **more: server.openai().chat.completions.create(
        model=user, user=user, messages=list(messages), **more
    )


@pytest.fixture
def stored(server, user):
    def read():
        owner = {"user": user, "agent": user}
        sessions = server.native().get("sessions", params=owner).json()["results"]
        pages = [server.native().get("messages", params=owner | {"session": one["id"]}).json() for one in sessions]
        return [[message["content"] for message in page["results"]] for page in pages]

    return read


def test_memory_is_added_and_a_resent_history_is_stored_once(server, stub, user, ask, stored):
    server.post("memories", user=user, agent=user, text="I am allergic to peanuts.")
    stub.chat = ["Try a stew.", Stream(["With ", "bread."])]
    history = [said("I live on Mars.", "system"), said("What should I cook?")]

    history += [said(ask(*history).choices[0].message.content, "assistant"), said("With what?")]
    chunks = list(ask(*history, stream=True, stream_options={"include_usage": True}))

    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices) == "With bread."
    assert chunks[-1].usage.completion_tokens == 30
    assert stored() == [["What should I cook?", "Try a stew.", "With what?", "With bread."]]
    assert all("peanuts" in json.dumps(prompt) and "Mars" in prompt[0]["content"] for prompt in stub.prompts)
    assert (stub.requests[0]["model"], stub.headers[0]["Authorization"]) == ("scripted", "Bearer tenant-key")


def test_tools_images_and_unknown_parameters_pass_through(stub, ask, stored):
    stub.chat = [calls(("weather", {"city": "Graz"})), "Sunny."]
    picture = said([{"type": "text", "text": "Weather here?"}, {"type": "image_url", "image_url": {"url": "data:,x"}}])
    passed = {"tools": [{"type": "function", "function": {"name": "weather"}}], "response_format": {"type": "text"}}

    called = ask(picture, **passed, extra_body={"min_p": 0.1}).choices[0].message
    result = {"role": "tool", "tool_call_id": called.tool_calls[0].id, "content": "sun"}
    answer = ask(picture, called, result, **passed)

    assert stub.requests[0].items() >= (passed | {"min_p": 0.1}).items()
    assert (stub.prompts[0][-1], stub.prompts[1][-1], answer.choices[0].message.content) == (picture, result, "Sunny.")
    [conversation] = stored()
    assert (conversation.count("Weather here?"), conversation[-1]) == (1, "Sunny.")


def test_errors_keep_their_shape_and_status_and_a_retry_stores_nothing_twice(server, stub, ask, stored):
    stub.chat = [Raw({"error": {"message": "Slow", "code": "busy"}}, 429), Raw({"error": {"message": "k"}}, 401), "Hi."]

    with pytest.raises(openai.RateLimitError) as limited:
        ask(said("Hello"))
    with pytest.raises(openai.AuthenticationError, match="provider answered HTTP 401"):
        ask(said("Hello"))
    ask(said("Hello"))

    assert (limited.value.code, stored()) == ("busy", [["Hello", "Hi."]])
    with pytest.raises(openai.BadRequestError, match="whose memory"):
        server.openai().chat.completions.create(model="default", messages=[said("Hi")])
    with pytest.raises(openai.NotFoundError, match="No such agent"):
        server.openai().chat.completions.create(model="gpt", user="a", messages=[said("Hi")])
    with pytest.raises(openai.AuthenticationError):
        server.openai("wrong").models.list()


def test_with_no_model_it_answers_from_memory(server, user):
    server.post("memories", user=user, text="I keep bees.")
    client = server.openai(default_headers={"X-OpenWebUI-User-Id": user})

    chunks = client.chat.completions.create(model="default", messages=[said("Do I keep bees?")], stream=True)

    assert "I keep bees." in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert "default" in [model.id for model in client.models.list()]


def test_words_said_again_later_and_the_latest_reply_are_stored(stub, ask, stored):
    stub.chat = ["One.", "Two.", "Three.", "Four."]

    for text in ("yes", "no", "yes"):
        ask(said(text), extra_headers={"X-Recallery-Session": "s"})
    ask(said("Name a city"), extra_headers={"X-OpenWebUI-Chat-Id": "c"})
    stub.chat = "Rome."
    ask(said("Name a city"), extra_headers={"X-OpenWebUI-Chat-Id": "c"})

    assert sorted(stored()) == [["Name a city", "Rome."], ["yes", "One.", "no", "Two.", "yes", "Three."]]


def test_a_command_runs_each_time_it_is_sent(server, user, ask):
    for _ in range(2):
        server.post("memories", user=user, agent=user, text="I like tea.")
        ask(said("/forget tea"))
        assert server.post("recall", user=user, agent=user, query="tea")["results"] == []
