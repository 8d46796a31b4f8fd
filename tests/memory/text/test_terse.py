import pytest

from memory.text.terse import in_full


@pytest.mark.parametrize(
    ("typed", "full"),
    [
        ("Chef at the Ivy", "I'm a chef at the Ivy"),
        ("Quit the Ivy, started at Hawksmoor", "I quit the Ivy, started at Hawksmoor"),
        ("Bf is called Cathal", "My boyfriend is called Cathal"),
        ("Officially moved to albuquerque", "I officially moved to albuquerque"),
        ("Been in toowoomba 20 yrs", "I've been in toowoomba 20 yrs"),
        ("On sertraline 50mg", "I'm on sertraline 50mg"),
        ("Two kids, Ava and Theo", "I have two kids, Ava and Theo"),
        ("Cat named Mango", "I have a cat named Mango"),
        ("Me n Sam bank w aib", "Me and Sam bank with aib"),
    ],
)
def test_what_was_left_out_is_put_back(typed, full):
    assert in_full(typed) == full


@pytest.mark.parametrize(
    "text",
    [
        "I live in Leeds",
        "Work is busy",
        "Fred plays chess",
        "Opening hours: 8 to 6",
        "Dubbing makes me leave the room",
        "Mum of one",
        "I love rock'n'roll and Triple W",
        "Marek here",
        "Name is Oliver",
        "Irving moved to Hull",
        "Syed works at Google",
        "Gf bread is awful",
        "",
    ],
)
def test_a_text_that_may_have_its_subject_is_left_alone(text):
    assert in_full(text) == text


@pytest.mark.parametrize(
    ("typed", "full"),
    [("Marek here", "My name is Marek"), ("Names marisol", "My name is Marisol"), ("I'm Hindu", "I'm Hindu")],
)
def test_a_lone_word_about_who_they_are_may_be_their_name(typed, full):
    assert in_full(typed, "identity") == full
