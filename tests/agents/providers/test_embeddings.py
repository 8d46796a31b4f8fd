import pytest
from django.core.management import CommandError, call_command

from agents.providers.embeddings import embed
from agents.scope import tenant_scope
from benchmarks.stub import Raw, word_vector
from memory.models import Memory
from memory.store.vectors import count_waiting, has_vectors_of_another_model
from memory.tasks import sweep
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


def with_dimensions(stub):
    """The number in a model's name is the size of its vectors."""
    stub.embeddings = lambda request: [word_vector(text, int(request["model"][1:])) for text in request["input"]]


def is_found_by_meaning(api, text):
    answer = api.ok("recall", user="a", query=text, explain=True)
    return not answer["degraded"] and answer["results"][0]["explain"]["blend"]["similarity"]["value"] > 0.99


@pytest.mark.parametrize(("old", "new"), [("a384", "b384"), ("a384", "b1536"), ("a1536", "b3072")])
def test_both_models_work_across_a_change_of_model(api, use_embedder, old, new):
    with_dimensions(use_embedder(old))
    memory = api.remember("Keeps bees")
    use_embedder(new)

    call_command("reembed")

    assert is_found_by_meaning(api, "Keeps bees")
    use_embedder(old)  # a server that has not been restarted yet
    api.patch(f"memories/{memory['id']}", text="Keeps wasps")
    assert is_found_by_meaning(api, "Keeps wasps")
    use_embedder(new)
    call_command("reembed", "--drop-old")
    api.remember("Plays chess")
    assert is_found_by_meaning(api, "Keeps wasps") and is_found_by_meaning(api, "Plays chess")
    with tenant_scope(api.tenant.pk):
        assert not Memory.objects.filter(spare_embedding__isnull=False).exists()


def test_an_interrupted_reembed_switches_nothing_and_goes_on_with_what_was_written_meanwhile(api, use_embedder):
    with_dimensions(stub := use_embedder("a32"))
    api.say(*(f"Note {number}" for number in range(70)))
    use_embedder("b64")
    working = stub.embeddings
    stub.embeddings = [working, working, working, Raw({}, 500)]
    with pytest.raises(CommandError):
        call_command("reembed")
    assert has_vectors_of_another_model()
    stub.embeddings = working
    use_embedder("a32")
    api.remember("Keeps bees")
    assert is_found_by_meaning(api, "Note 3")
    use_embedder("b64")
    stub.requests.clear()

    call_command("reembed")

    assert [len(request["input"]) for request in stub.requests] == [1, 7]
    assert is_found_by_meaning(api, "Keeps bees")
