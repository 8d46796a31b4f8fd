import pytest


def test_an_agent_is_created_listed_and_changed(api, outsider):
    assert api.post("agents", name="coach", system_prompt="Be brief.").status_code == 201
    assert api.post("agents", name="coach").status_code == 409

    changed = api.patch("agents/coach", ranking="classic").json()

    assert (changed["ranking"], changed["system_prompt"]) == ("classic", "Be brief.")
    assert [agent["name"] for agent in api.get("agents").json()["results"]] == ["default", "coach"]
    assert outsider.get("agents/coach").status_code == 404


@pytest.mark.parametrize(
    "change",
    [
        {"name": "other"},
        {"weights": {"luck": 1}},
        {"weights": {"recency": -1}},
        {"weights": []},
        {"min_score": 2},
        {"min_score": "nan"},
        {"tenant": 2},
    ],
    ids=str,
)
def test_bad_agent_settings_are_refused(api, change):
    assert api.patch("agents/default", **change).status_code == 400


@pytest.mark.slow
def test_a_user_appears_on_first_write_and_not_on_a_read(api):
    api.recall("anything", "reader")
    api.remember("Likes tea", "ana@example.com")

    assert [user["id"] for user in api.get("users").json()["results"]] == ["ana@example.com"]
    assert api.patch("users/ana@example.com", time_zone="Asia/Tokyo").json()["time_zone"] == "Asia/Tokyo"
    assert api.patch("users/ana@example.com", time_zone="../etc").status_code == 400
    assert api.delete("users/ana@example.com").json()["receipt"]["memories"] == 1
    assert api.get("users/ana@example.com").status_code == 404
