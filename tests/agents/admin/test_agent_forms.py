import pytest

from agents.base.sealing import unseal
from agents.models import Agent, EndUser
from tests.agents.admin.test_admin import address, first
from tests.agents.pages.test_stale_forms import filled


def test_a_provider_key_is_neither_lost_nor_dropped_unasked(api, operator):
    page = address(Agent, "change", first(Agent, api.tenant).pk)

    def save(**changes):
        answer = operator.post(page, filled(operator.get(page)) | changes)
        return answer, unseal(first(Agent, api.tenant).sealed_provider_key)

    refused, stored = save(provider_key="sk-typed", min_score=7)
    assert ('value="sk-typed"' in refused.text, "No key is stored" in refused.text, stored) == (True, True, "")
    assert save(provider_key="sk-typed")[1] == save()[1] == "sk-typed"
    shown = operator.get(page).text
    assert "A key is stored" in shown and "sk-typed" not in shown

    refused, stored = save(provider_url="https://elsewhere.invalid/v1")
    assert ("never sent to another URL" in refused.text, stored) == (True, "sk-typed")
    assert save(provider_key="sk-new", remove_provider_key="on")[1] == "sk-typed"
    assert save(provider_url="https://elsewhere.invalid/v1", remove_provider_key="on")[1] == ""


def test_the_playground_gives_a_follow_up_the_scores_that_its_prompt_used(api, operator):
    api.remember("My sister Ines works at Borealis")
    api.say("Tell me about Ines", {"role": "assistant", "content": "She is your sister."})
    asked = {"agent": "default", "session": "s", "query": "And her job?"}

    page = operator.post("/admin/playground/", asked | {"user": first(EndUser, api.tenant).pk})

    used = {one["text"]: one["score"] for one in api.ok("context", user="a", **asked)["memories"]}
    shown = {one["hit"].memory.text: one["hit"].score for one in page.context["results"] if one["given"]}
    assert used and shown == pytest.approx(used, abs=0.001)


def test_a_test_that_called_no_model_is_not_green(api, operator):
    chosen = {"action": "test_connection", "_selected_action": first(Agent, api.tenant).pk}

    [notice] = operator.post(address(Agent, "changelist"), chosen, follow=True).context["messages"]

    assert (notice.level_tag, "No language model was called" in str(notice)) == ("warning", True)


@pytest.mark.parametrize(
    ("settings_", "terms"),
    [
        ({"weights": {"importance": 0.5, "access": 0}}, ["relevance", "recency", "importance"]),
        ({"ranking": "classic"}, ["similarity", "recency", "importance", "access"]),
    ],
)
def test_the_playground_explains_a_score_by_the_weights_that_made_it(api, operator, settings_, terms):
    api.patch("agents/default", **settings_)
    api.remember("Keeps bees")
    asked = {"user": first(EndUser, api.tenant).pk, "agent": "default", "query": "Do I keep bees?"}

    [result] = operator.post("/admin/playground/", asked).context["results"]

    parts, [used] = result["breakdown"].parts, api.recall("Do I keep bees?")
    assert [part.name for part in parts] == terms
    assert sum(part.share for part in parts) == pytest.approx(used["score"], abs=0.001)
    assert bool(result["breakdown"].signals) == ("relevance" in terms)
