import re

from agents.models import ApiKey, EndUser, Space
from agents.scope import all_tenants
from memory.models import ConsolidationRun, Memory, Session
from tests.agents.admin.test_admin import address, first
from tests.support import tables_holding, texts


def test_a_space_is_made_and_its_members_changed(api, member, operator):
    api.remember("Likes tea")
    ben, form = member("ben"), {"tenant": api.tenant.pk, "name": "acme/shop", "people": "a\r\nben\r\nnew"}

    assert "Nobody is known as new" in operator.post(address(Space, "add"), form).text
    assert "a letter or a digit" in operator.post(address(Space, "add"), form | {"name": "../x"}).text
    operator.post(address(Space, "add"), form | {"admit_new": "on"})
    assert api.get("spaces/acme/shop").json()["members"] == ["a", f"account:{ben.pk}", "new"]

    operator.post(address(Space, "change", first(Space, api.tenant).pk), {"people": "new"})
    assert api.get("spaces/acme/shop").json()["members"] == ["new"]


def test_a_form_left_open_does_not_bring_back_a_removed_member(api, operator):
    api.ok("spaces", name="team", members=["a", "b"])
    page = address(Space, "change", first(Space, api.tenant).pk)
    form = operator.get(page).context["adminform"].form
    api.patch("spaces/team", remove=["b"])

    assert operator.post(page, {name: form[name].value() for name in ("people", "shown")}).status_code == 302

    assert api.get("spaces/team").json()["members"] == ["a"]


def test_lists_are_filtered_by_space_and_deleting_one_erases_what_it_holds(api, operator):
    api.ok("spaces", name="team", members=["a"])
    api.learn("I keep bees.", user="b")
    api.learn("I own a quokka.", space="team")
    key = first(Space, api.tenant).pk

    for model in (Memory, Session, ConsolidationRun, EndUser):
        inside, outside, every = (
            set(operator.get(address(model, "changelist"), query).context["cl"].result_list)
            for query in ({"space": key}, {"space": "none"}, {})
        )
        assert inside and outside and inside ^ outside == every, model
    assert "1 conversation" in operator.get(address(Space, "delete", key)).text
    operator.post(address(Space, "delete", key), {"post": "yes"})

    assert tables_holding("quokka") == []
    assert texts(api.facts("b")) == ["I keep bees."]


def test_a_conversation_is_forgotten_in_its_own_space_even_after_its_author_left(api, operator):
    api.ok("spaces", name="team", members=["a"])
    api.say("I own a quokka.", space="team")
    api.say("I keep bees.")
    api.patch("spaces/team", members=[])

    operator.post(address(Session, "delete", first(Session, api.tenant).pk), {"post": "yes"})

    assert (tables_holding("quokka"), api.transcript()) == ([], ["I keep bees."])


def test_a_key_is_bound_to_a_space_of_its_tenant_that_its_user_is_in(api, outsider, member, client):
    for tenant in (api, outsider):
        tenant.ok("spaces", name="team", members=["a"])
    api.remember("Likes tea", user="b")
    form = {"tenant": api.tenant.pk, "scopes": ["read", "erase", "admin"], "space": first(Space, api.tenant).pk}
    with all_tenants("sweep"):
        stranger = EndUser.objects.get(external_id="b").pk
    client.force_login(member("root", is_superuser=True))
    foreign = form | {"space": first(Space, outsider.tenant).pk}
    assert "another tenant" in client.post(address(ApiKey, "add"), foreign).text

    client.force_login(member("op", "operator"))
    assert "not a member" in client.post(address(ApiKey, "add"), form | {"end_user": stranger}).text
    api.key = re.search(r">(rcl_[^<]{30,})<", client.post(address(ApiKey, "add"), form).text)[1]

    assert [user["id"] for user in api.get("users").json()["results"]] == ["a"]
    assert api.post("erase-tenant", tenant="acme").status_code == 403
