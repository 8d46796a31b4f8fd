import re

import jsonschema
import pytest
from django.core.management import call_command

from agents.api.examples import EXAMPLES


@pytest.mark.slow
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


@pytest.mark.slow
def test_every_example_is_accepted_and_its_answer_matches_the_schema(api, client):
    schema = client.get("/api/schema", headers={"Accept": "application/json"}).json()
    api.say("Hello", user="ana", session="monday")
    ids = {
        "memories": api.remember("I ski", user="ana")["id"],
        "runs": api.learn("I live in Graz.", user="ana")["id"],
        "webhooks": api.ok("webhooks", url="https://app.example/", enabled=False)["id"],
        "users": "ana",
        "sessions": "monday",
        "spaces": api.ok("spaces", name="team")["name"],
        "agents": "default",
    }
    sent = set()
    for path, operations in sorted(schema["paths"].items(), key=lambda item: "end" in item[0]):
        for method, operation in operations.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            if (name := body.get("$ref", "").rpartition("/")[2]) in ("", "TenantInput"):
                continue
            route = re.sub(r"{\w+}", ids.get(path.split("/")[3], ""), path).removeprefix("/api/v1/")
            reply = api.request(method.upper(), route, EXAMPLES[name])
            assert reply.status_code < 300 or reply.status_code == 409, (path, reply.content)
            described = operation["responses"].get(str(reply.status_code)) or operation["responses"]["default"]
            jsonschema.validate(reply.json(), schema | described["content"]["application/json"]["schema"])
            sent.add(name)

    assert sent == EXAMPLES.keys() - {"TenantInput"}
