import pytest
from django.core.management import call_command

from agents.models import EndUser, ErasureReceipt
from agents.scope import all_tenants
from memory.forgetting.erasure_records import without_names
from tests.agents.admin.test_admin import address, first
from tests.support import Api, tables_holding


def receipts(*fields):
    with all_tenants("sweep"):
        return list(ErasureReceipt.objects.order_by("pk").values_list(*fields))


def test_a_receipt_is_found_by_its_reference_and_holds_nothing_of_the_person(api, operator):
    api.say({"content": "I keep bees.", "name": "Wilhelmina"}, user="person-qv41")
    api.ok("erase", user="other", reference="Asked for by Person-QV41")
    reference = "DSR-17 for person-qv41 (wilhelmina, w@post.example)"

    operator.post(address(EndUser, "delete", first(EndUser, api.tenant).pk), {"post": "yes", "reference": reference})

    [found] = operator.get(address(ErasureReceipt, "changelist"), {"q": "dsr-17"}).context["cl"].result_list
    page = operator.get(address(ErasureReceipt, "change", found.pk)).text
    assert "DSR-17 for [erased] ([erased], [erased])" in page
    assert ("op (operator" in page, found.counts["messages"]) == (True, 1)
    assert tables_holding("qv41") == tables_holding("wilhelmina") == []
    assert operator.post(address(ErasureReceipt, "delete", found.pk), {"post": "yes"}).status_code == 403


def test_every_surface_leaves_one(api, client, me):
    api.ok("spaces", name="team", members=["rest", "route", "shell", "own"])
    key = f"key {api.key[:12]}"
    client.get("/")

    answer = api.ok("erase", user="rest", reference="T-1")
    api.delete("users/route", reference="T-2")
    call_command("erase_user", "--tenant=acme", "--user=shell", "--reference=T-3", "--yes")
    Api(user="own").ok("erase", user="own")
    client.post("/data/erase/", {"confirmation": "erase"})
    api.delete("spaces/team", reference="T-4 team")

    assert receipts("subject", "actor", "reference") == [
        ("user", key, "T-1"),
        ("user", key, "T-2"),
        ("user", "shell", "T-3"),
        ("user", "themselves", ""),
        ("user", "themselves", ""),
        ("space", key, "T-4 [erased]"),
    ]
    assert (answer["receipt_id"], answer["receipt"]) == next((str(uuid), n) for uuid, n in receipts("uuid", "counts"))
    assert api.ok("erase", user="nobody")["receipt_id"] is None


def test_an_operator_who_erases_their_own_memory_is_not_named(api, operator):
    operator.get("/")

    operator.post(address(EndUser, "delete", first(EndUser, api.tenant).pk), {"post": "yes", "reference": "op asked"})

    assert receipts("actor", "reference") == [("themselves", "[erased] asked")]


def test_a_reference_that_is_too_long_erases_nothing(api):
    api.remember("Likes tea")

    assert api.post("erase", user="a", reference="x" * 201).status_code == 400
    assert (len(api.facts()), receipts("pk")) == (1, [])


def test_a_tenants_erasure_leaves_one_receipt_for_superusers(api, outsider, operator, member):
    outsider.ok("erase", user="b", reference="T-1")
    outsider.remember("Likes tea")

    outsider.ok("erase-tenant", tenant="rival", reference="T-2, rival")

    assert receipts("tenant", "actor", "reference") == [(None, "key", "T-2, [erased]")]
    assert "T-2" not in operator.get(address(ErasureReceipt, "changelist")).text
    operator.force_login(member("root", is_superuser=True))
    assert "T-2" in operator.get(address(ErasureReceipt, "change", receipts("pk")[0][0])).text


@pytest.mark.parametrize(
    ("reference", "name", "kept"),
    [
        ("Canada, for ana_2", "ana", "Canada, for [erased]_2"),
        ("crm/users/account%3A7", "account:7", "crm/users/[erased]"),
        ("case-Xcus8f31c2X", "cus8f31c2", "case-X[erased]X"),
        ("[erased] 1420", "erased", "[erased] 1420"),
        ("DSR-1420", "42", "DSR-1420"),
    ],
)
def test_a_name_is_taken_out_of_a_reference(reference, name, kept):
    assert without_names(reference, [name]) == kept
