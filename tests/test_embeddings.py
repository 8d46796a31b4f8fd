import pytest
from django.core.management import call_command

from agents.providers.embeddings import embed
from agents.scope import tenant_scope
from memory.tasks import sweep
from memory.vectors import count_waiting, has_vectors_of_another_model
from tests.stub import Raw, word_vector
from tests.support import texts

FAILURES = {
    "error": Raw({}, 500),
    "rubbish": Raw(b"<html>"),
    "zeros": lambda request: [[0.0] * 32 for _ in request["input"]],
    "not numbers": lambda request: [["x"] * 32 for _ in request["input"]],
    "not finite": lambda request: [[float("nan")] * 32 for _ in request["input"]],
    "too few": lambda request: [word_vector(text) for text in request["input"][1:]],
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_bad_embedding_is_rejected_and_the_row_awaits_a_vector(api, use_embedder, failure):
    stub = use_embedder()
    working, stub.embeddings = stub.embeddings, FAILURES[failure]

    api.say("I keep bees", "I play chess")
    answer = api.ok("recall", user="a", query="bees")
    sweep()

    assert count_waiting() == 2
    assert texts(answer["results"]) == ["I keep bees"]
    assert "keyword only" in answer["degraded"][0]

    stub.embeddings = working
    sweep()

    assert count_waiting() == 0
    assert api.ok("recall", user="a", query="bees")["degraded"] == []


def test_a_text_that_the_embedder_refuses_holds_up_no_others(api, use_embedder):
    stub = use_embedder()
    working = stub.embeddings
    stub.embeddings = lambda request: Raw({}, 400) if "poison" in request["input"] else working(request)
    api.say("first", "poison", "third", "fourth")

    sweep()

    assert count_waiting() == 1


def test_the_chat_key_is_not_sent_to_another_embedding_server(api, use_embedder, settings):
    settings.OPENAI_API_KEY = "chat-key"
    stub = use_embedder()

    api.remember("Likes tea")

    assert "chat-key" not in stub.headers[0]["Authorization"]


def test_vectors_of_two_models_are_never_compared_and_reembed_replaces_them(api, use_embedder):
    use_embedder("old")
    api.remember("Is allergic to peanuts")
    use_embedder(None)
    api.remember("Plays the cello")

    answer = api.ok("recall", user="a", query="musical instrument")
    assert answer["results"] == []
    assert "reembed" in answer["degraded"][0]
    assert has_vectors_of_another_model()

    call_command("reembed")

    assert texts(api.recall("musical instrument")) == ["Plays the cello", "Is allergic to peanuts"]
    assert not has_vectors_of_another_model()


def test_a_text_has_the_same_vector_alone_and_in_a_batch(database):
    assert (embed(["I keep bees"]).vectors[0] == embed(["Much longer text. " * 9, "I keep bees"]).vectors[1]).all()


def test_no_model_is_called_inside_a_transaction(api):
    with pytest.raises(RuntimeError, match="transaction"), tenant_scope(api.tenant.pk):
        embed(["text"])
