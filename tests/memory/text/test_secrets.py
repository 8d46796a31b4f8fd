import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.masking import CASES, measure, read_cases
from memory.text.secrets import (
    MASK,
    WITHHELD,
    doubtful_sentences,
    mask_conversation,
    mask_secrets,
    mask_within,
    safe_for_prompt,
)

MARKED = re.compile("⟦(.*?)⟧")


def cases(name):
    """A line is a text, or `previous message ⇒ text`. Its secrets are marked ⟦so⟧."""
    lines = (Path(__file__).parent / "secrets_cases" / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n").rpartition(" ⇒ ")[::2] for line in lines]


ORDINARY, SECRET = cases("ordinary.txt"), cases("secret.txt")


def test_ordinary_text_is_neither_changed_nor_doubted():
    harmed = [text for after, text in ORDINARY if mask_secrets(text, after=after) != text or doubtful_sentences(text)]

    assert harmed == []


def test_a_secret_goes_and_every_other_character_stays():
    masked = {text: mask_secrets(MARKED.sub(r"\1", text), after=after) for after, text in SECRET}

    assert {text: result for text, result in masked.items() if result != MARKED.sub(MASK, text)} == {}


@pytest.mark.parametrize(
    "key",
    [
        "sk-" + "abc123" * 4,
        "ghp_" + "a1B2c3" * 6,
        "xoxb-" + "1234567890-" * 2 + "aB3dE6" * 4,
        "AKIA" + "AB12" * 4,
        "AIza" + "Sy1a2B" * 6,
        ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", "c2lnbmF0dXJl"]),
        "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow1a" * 8 + "\nAB==\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\n" + "MIIEow1a" * 8,
    ],
)
def test_a_key_of_a_known_form_needs_no_label(key):
    assert mask_secrets(f"Why does {key} fail for me?") == f"Why does {MASK} fail for me?"


@pytest.mark.parametrize("gap", ["\u00a0", "\u202f", "\u2009", "\u2011", ".", " - "])
def test_a_card_number_is_found_whatever_parts_its_groups(gap):
    assert mask_secrets(f"Use {gap.join(['4111', '1111', '1111', '1111'])} today") == f"Use {MASK} today"


def test_the_tuning_half_of_the_benchmark_holds_its_bars():
    totals = measure(read_cases(CASES / "tuning.jsonl"))

    assert totals.intact >= 0.97 * totals.ordinary
    assert totals.masked >= 0.90 * totals.secret


@pytest.mark.parametrize(
    "sentence",
    [
        "My password is marvellous.",
        "Marzipan is my password.",
        "Mi contraseña es mariposa.",
        "It was 4000123456789017, I think.",
    ],
)
def test_a_doubtful_sentence_is_kept_but_not_shown_to_a_model(sentence):
    text = f"I live in Porto. {sentence} I like tea."

    assert mask_secrets(text) == text
    assert safe_for_prompt(text) == f"I live in Porto. {WITHHELD} I like tea."


def test_a_message_that_is_only_a_likely_password_is_doubtful():
    assert (mask_secrets("Otter77!q"), safe_for_prompt("Otter77!q")) == ("Otter77!q", WITHHELD)


def test_a_secret_is_masked_when_it_comes_again_unless_it_is_a_plain_word():
    told = [
        "My password is otter42.",
        "The wifi password is sunshine.",
        "I see.",
        "So otter42, and enjoy the sunshine!",
    ]

    assert mask_conversation(told)[-1] == f"So {MASK}, and enjoy the sunshine!"


@given(st.lists(st.sampled_from(ORDINARY + SECRET), min_size=1, max_size=4), st.sampled_from([" ", "\n", ", ", ""]))
def test_masking_again_changes_nothing(parts, joint):
    after, text = parts[0][0], MARKED.sub(r"\1", joint.join(text for _, text in parts))
    masked = mask_secrets(text, after=after)

    assert mask_secrets(masked, after=after) == mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "value",
    [
        {"pwd": "/home/ana", "secret": "cardamom", "pin": 13, "key": "colour", "token": "ETH"},
        {"password": "required", "has_password": "yes", "api_key": "${API_KEY}", "db_password": ""},
        {"password": {"type": "string"}, "password_hint": "first pet", "max_tokens": 4096, "pin_code": "560001"},
        {"order_id": "4000123456789017", "imei": 490154203237518, "note": "My password was stolen."},
        {"name": "colour", "value": "blue42", "password": None, "show_password": True},
    ],
)
def test_ordinary_json_is_unchanged(value):
    assert mask_within(value) == value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"dbPassword": "swordfish", "user": "ana92"}, {"dbPassword": MASK, "user": "ana92"}),
        ({"DB_PASS": "otter42", "Passwort": "tulpe88"}, {"DB_PASS": MASK, "Passwort": MASK}),
        ({"refresh_token": "9f86d081884c7d65", "pin": 4821}, {"refresh_token": MASK, "pin": MASK}),
        ({"headers": {"Authorization": "Basic YW5hOm90dGVyNDI="}}, {"headers": {"Authorization": f"Basic {MASK}"}}),
        ({"card": {"number": 4111111111111111, "cvc": "123"}}, {"card": {"number": MASK, "cvc": MASK}}),
        ({"api_keys": ["a8Kd92mQx7Lp"]}, {"api_keys": [MASK]}),
        ({"password": "Open the 2 doors!"}, {"password": MASK}),
        ([{"name": "DB_PASSWORD", "value": "otter42"}], [{"name": "DB_PASSWORD", "value": MASK}]),
    ],
)
def test_a_key_in_json_labels_its_value(value, expected):
    assert mask_within(value) == expected
