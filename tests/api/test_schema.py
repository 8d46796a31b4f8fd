import re

import jsonschema
from django.core.management import call_command


def test_the_schema_is_valid_and_made_without_warnings(database, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")

    assert "/api/v1/recall:" in (tmp_path / "schema.yml").read_text()


def test_a_recall_matches_its_schema(api, client):
    api.say("I keep bees")
    schema = client.get("/api/schema", headers={"Accept": "application/json"}).json()

    reply = api.ok("recall", user="a", query="bees last week", explain=True)

    jsonschema.validate(reply, {"$ref": "#/components/schemas/RecallOutput", **schema})


def test_the_reference_loads_everything_from_this_server(database, client):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/docs").content.decode())

    assert len(addresses) > 3
    assert all(address.startswith("/") and client.get(address).status_code == 200 for address in addresses)
