from django.test import Client

SAID = {"user_id": "a", "messages": [{"role": "user", "content": "I keep bees."}], "async_mode": False}


def post(api, route, **body):
    return Client().post(
        f"/mem0/v3/memories/{route}", body, "application/json", headers={"Authorization": f"Token {api.key}"}
    )


def test_a_plugin_may_say_which_it_is(api):
    added = post(api, "add/", **SAID, source="CLI")
    found = post(api, "search/", query="bees", filters={"user_id": "a"}, source="CLI")

    assert (added.status_code, found.json()["results"][0]["memory"]) == (200, "I keep bees.")


def test_custom_instructions_steer_the_model_for_that_call(api, model):
    model.chat = {"facts": []}

    post(api, "add/", **SAID, custom_instructions="Keep only hobbies.")
    post(api, "add/", **SAID)

    assert ["only hobbies" in prompt[0]["content"] for prompt in model.prompts] == [True, False]


def test_with_no_model_the_reply_says_that_they_were_not_followed(api):
    assert "not followed" in post(api, "add/", **SAID, custom_instructions="Keep only hobbies.").json()["message"]
