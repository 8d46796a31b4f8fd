"""What is noted for prompts at a write never outlives the words, and never lets a secret through."""

import pytest

from agents.scope import all_tenants
from memory.models import Memory
from memory.text import prompt_notes
from memory.text.secrets import WITHHELD

QUESTION = "What do I know about the wifi at the cabin?"


def change_rows(**fields):
    with all_tenants("sweep"):
        Memory.objects.update(**fields)


def stored_notes():
    with all_tenants("sweep"):
        return list(Memory.objects.order_by("pk").values_list("notes", flat=True))


def context(api):
    return api.ok("context", user="a", query=QUESTION)["text"]


def test_a_prompt_is_the_same_from_memories_that_have_no_notes(api):
    api.say("Thanks!", *(f"Hi there! The wifi at the cabin dropped {n} times on day {n}. Any idea?" for n in range(8)))
    written = api.ok("context", user="a", query="Tell me about all the times when the wifi at the cabin dropped")
    assert all(stored_notes()) and "Thanks" not in written["text"]
    assert 0 < written["text"].count("Hi there") < written["text"].count("dropped")

    change_rows(notes=None)

    again = api.ok("context", user="a", query="Tell me about all the times when the wifi at the cabin dropped")
    assert again["text"] == written["text"]


def test_words_that_changed_behind_their_notes_are_screened(api):
    api.remember("The wifi at the cabin is slow")

    change_rows(text="The wifi password at the cabin is Tr0ub4dor&3")

    assert "cabin" in context(api) or WITHHELD in context(api)
    assert "Tr0ub4dor" not in context(api)


def test_notes_made_by_earlier_rules_are_passed_over(api):
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(prompt_notes, "RULES", prompt_notes.RULES - 1)
        earlier.setattr(prompt_notes, "safe_for_prompt", str)
        api.patch("agents/default", mask_secrets=False)
        api.remember("The wifi password at the cabin is Tr0ub4dor&3")
    api.patch("agents/default", mask_secrets=True)

    assert context(api) and "Tr0ub4dor" not in context(api)


def test_an_edit_leaves_no_note_of_the_old_words(api):
    memory = api.remember("The cabin has wifi. My neighbour is called Zorvath.")
    [before] = stored_notes()

    api.patch(f"memories/{memory['id']}", text="The cabin has wifi.")

    assert [notes[0] != before[0] for notes in stored_notes()] == [True]
