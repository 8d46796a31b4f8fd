import json

from tests.support import Api, tables_holding


def test_the_names_of_a_users_keys_are_exported_and_forgotten(api):
    named = Api(user="a", name="Laptop at the Quokkaville clinic")
    Api(user="a", name="Cursor"), Api(user="b", name="Neighbour")
    memory = api.remember("I am treated at the Quokkaville clinic")

    def exported():
        return [key["name"] for key in json.loads(api.export())["user"]["keys"]]

    api.ok("forget", user="a", ids=[memory["id"]], dry_run=True)
    assert exported() == ["Laptop at the Quokkaville clinic", "Cursor"]
    api.ok("forget", user="a", ids=[memory["id"]])

    assert (exported(), tables_holding("quokkaville"), named.get("users").status_code) == (["", "Cursor"], [], 200)
