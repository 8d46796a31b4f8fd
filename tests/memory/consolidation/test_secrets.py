import pytest

from memory.text.secrets import mask_secrets
from tests.support import tables_holding

SECRETS = {
    "My password is hunter2.": "hunter2",
    "the wifi password for the office: Tr0ub4dor&3": "Tr0ub4dor",
    "I changed my bank password to swordfish": "swordfish",
    "My key is sk-" + "abc123" * 4: "abc123",
    "API_KEY=zyx987": "zyx987",
    "Use postgres://me:s3cr3t@db/app": "s3cr3t",
    "My card is 4242 4242 4242 4242": "4242 4242",
    "My password is sterling": "sterling",
    "my wifi password: correct horse battery": "horse",
    "I use Zq3asmy as my password": "Zq3asmy",
    "**Password:** Zq9xx!bold": "Zq9xx",
    "DB_PASSWORD  =  Zq8two": "Zq8two",
    "my pin is 73915284": "73915284",
}


@pytest.mark.slow
@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_neither_stored_nor_learned(api, text):
    api.learn(text)
    assert api.facts() == []
    api.ok("chat", user="a", message=f"Remember that {text}")
    memory = api.remember(text, "b", metadata={"note": text, "db_password": SECRETS[text]})
    api.patch(f"memories/{memory['id']}", summary=text)

    assert tables_holding(SECRETS[text]) == []


@pytest.mark.parametrize(
    "text",
    [
        "My password is too weak.",
        "I use a password manager",
        "Order 1234 5678 9012 3456",
        "My locker code is 4471",
        "The secret is patience",
        "The API key is kept in Vault",
        "Call +44 7700 900123",
        "scikit-learn and sk-learn",
    ],
)
def test_what_is_no_secret_is_left_alone(text):
    assert mask_secrets(text) == text


def test_an_agent_may_keep_secrets_in_messages_and_still_never_learns_them(api):
    api.patch("agents/default", mask_secrets=False)

    run = api.learn("My password is hunter2.")

    assert tables_holding("hunter2") == ["memory_memory", "memory_message", "memory_posting"]
    assert (api.facts(), run["decisions"][0]["verdict"]) == ([], "ignore")
