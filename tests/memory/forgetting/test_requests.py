from tests.support import at_once, tables_holding, texts


def test_erasing_one_user_leaves_no_trace_of_them_and_spares_the_other(api):
    api.say({"content": "My word is quokka", "name": "Quokka"}, user="quokka-user", session="quokka-session")
    api.ok("chat", user="quokka-user", message="Remember that I like quokka")
    api.remember("Shared quokka", "quokka-user", agent=None)
    api.remember("Likes tea", "b")

    receipt = api.ok("erase", user="quokka-user")["receipt"]

    assert receipt["messages"] == 3
    assert tables_holding("quokka") == []
    assert texts(api.recall("tea", "b")) == ["Likes tea"]


def test_delete_all_with_no_scope_is_refused(api):
    api.remember("Likes tea")

    answers = [api.post("erase"), api.post("forget", user="a"), api.delete("memories"), api.delete("users/")]

    assert [answer.status_code for answer in answers] == [400, 400, 405, 405]
    assert len(api.memories()) == 1


def test_success_is_reported_only_when_something_went(api):
    memory_id = api.remember("Likes tea")["id"]

    assert api.delete(f"memories/{memory_id[:8]}").status_code == 404
    assert api.delete("memories/00000000-0000-0000-0000-000000000000").status_code == 404
    assert api.ok("forget", user="a", ids=[memory_id[:8]]) == {"memories": [], "receipt": {"memories": 0}}
    assert len(api.recall("tea")) == 1

    assert api.delete(f"memories/{memory_id}").json()["receipt"]["memories"] == 1
    assert api.delete(f"memories/{memory_id}").status_code == 404
    assert api.recall("tea") == []


def test_a_dry_run_shows_what_would_go_and_changes_nothing(api):
    api.say("My word is quokka")

    preview = api.ok("forget", user="a", session="s", dry_run=True)

    assert api.transcript() == ["My word is quokka"]
    assert api.ok("forget", user="a", session="s") == preview


def test_forgetting_reaches_the_command_and_the_replies_that_repeated_it(api):
    api.say("I keep bees", session="other")
    [memory] = api.ok("chat", user="a", session="s", message="Remember that my locker code is plum-4471")["memories"]
    assert "plum-4471" in api.ok("chat", user="a", message="What is my locker code?")["reply"]

    api.delete(f"memories/{memory['id']}")

    assert tables_holding("plum") == []
    assert api.transcript()[0] == "[forgotten]"
    assert api.recall("bees")[0]["text"] == "I keep bees"


def test_the_rest_of_a_reply_stays_and_is_indexed_again(api, model):
    memory = api.remember("The locker code is plum-4471")
    model.chat = "Your locker code is plum-4471. The gym closes at nine."
    api.ok("chat", user="a", session="s", message="What is my locker code?")

    api.delete(f"memories/{memory['id']}")

    assert tables_holding("plum") == []
    hit = api.recall("fitness centre opening hours", explain=True)[0]
    assert hit["text"] == "[forgotten] The gym closes at nine."
    assert hit["explain"]["blend"]["similarity"]["value"] > 0.2


def test_what_is_forgotten_while_the_model_writes_does_not_come_back_in_its_reply(api, model):
    memory = api.remember("The locker code is plum-4471")

    def forget_then_answer(request):
        at_once(lambda: api.delete(f"memories/{memory['id']}"))
        return "Your locker code is plum-4471."

    model.chat = forget_then_answer

    assert api.ok("chat", user="a", message="What is my locker code?")["reply"] == "[forgotten]"
    assert tables_holding("plum") == []


def test_forgetting_one_excerpt_of_a_long_message_keeps_the_others_citing_the_right_words(api):
    api.say(" ".join(f"Sentence number {number} is about topic{number}." for number in range(45)))
    last, middle, first = api.memories()

    api.delete(f"memories/{first['id']}")
    api.delete(f"memories/{last['id']}")

    assert api.transcript() == [f"[forgotten] {middle['text']} [forgotten]"]


def test_a_forgotten_session_is_not_restored_by_a_replay_but_can_be_told_again(api):
    message = {"content": "My word is quokka", "name": "Quokka"}
    api.say(message)

    assert api.delete("sessions/s", user="a").status_code == 200
    assert api.say(message)["stored"] == 0

    assert tables_holding("quokka") == []
    assert api.get("sessions", user="a").json()["results"] == []
    assert api.delete("sessions/s", user="a").status_code == 404
    api.say(message | {"id": "again"})
    assert api.transcript() == ["My word is quokka"]


def test_a_repeated_request_does_not_go_on_to_the_next_best_match(api, use_embedder):
    use_embedder().embeddings = lambda request: [[1, 0]] * len(request["input"])  # everything means the same
    api.remember("Owns a kayak", reconcile=False)
    api.remember("Owns a canoe", reconcile=False)

    for options in ({}, {}, {"all_matches": True}):
        api.post("forget", user="a", query="kayak", **options)

    assert texts(api.facts()) == ["Owns a canoe"]
