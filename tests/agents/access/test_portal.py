import pytest

from tests.memory.pages.test_memory_pages import portal


@pytest.fixture
def link(api):
    for agent, user in (("coach", "a"), ("merger-talks", "b")):
        api.ok("agents", name=agent)
        api.remember("Runs on Sundays", user, agent=agent)
    api.remember("The office opens at nine", None, agent="merger-talks")
    return portal(api)


def test_the_filter_names_only_agents_that_hold_something_of_the_user(api, link, client):
    api.remember("Likes tea")

    for page in ("about/", "memories/", "timeline/", "activity/", "data/", "memories/?agent=coach"):
        text = client.get(link + page).text
        assert ('value="coach"' in text, "merger-talks" in text) == (True, False), page


def test_another_agent_cannot_be_told_from_one_that_does_not_exist(api, link, client):
    answers = [client.post(f"{link}memories/?agent={name}", {"text": "Skis"}) for name in ("merger-talks", "nobody")]

    assert [(answer.status_code, "no such assistant" in answer.text) for answer in answers] == [(404, True)] * 2
    assert client.get(portal(api, agent="merger-talks") + "memories/").status_code == 200


def test_the_sample_is_neither_offered_nor_loaded(api, client):
    link = portal(api, user=api.ok("users", id="a")["id"])

    assert not any("Load a sample" in client.get(link + page).text for page in ("memories/", "data/"))
    assert [client.post(f"{link}memories/sample/", form).status_code for form in ({}, {"do": "load"})] == [403, 403]
    assert api.memories() == []
