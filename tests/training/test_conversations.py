import pytest

from benchmarks.installation import ROOT
from benchmarks.keeping import read_story
from training.conversations import read_people
from training.stages import pairs_in, people_in, questions_in

OPENING = "=== ana\n@ 2025-01-01\n"


def read(tmp_path, lines):
    (path := tmp_path / "one.txt").write_text(OPENING + lines, encoding="utf-8")
    return read_people(path)[0].messages


def test_a_fact_has_its_words_and_what_it_ends(tmp_path):
    first, second = read(
        tmp_path,
        "U so «im in graz»\n+ 1 fact identity 6 User lives in Graz.\n"
        "U(Ana) hi\\n«linz now» lol\n+ 2 fact identity 6 Ana lives in Linz. > 1\n",
    )

    [fact] = second.facts
    assert (second.name, second.text[slice(*fact.span)], fact.relation) == ("Ana", "linz now", "ends")
    assert fact.targets == first.facts


def test_a_lead_is_found_in_the_lines_before(tmp_path):
    first, _, last = read(
        tmp_path,
        "U about my dog\n- talk\nA What's his name?\nU «rex»\n+ 1 fact people 6 {?my dog:} User's dog is Rex.\n",
    )

    [fact] = last.facts
    assert (fact.answers, fact.lead.lines_back, first.text[slice(*fact.lead.span)]) == (True, 2, "my dog")


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ("U hello\n", "a fact or a reason"),
        ("U «im in graz\n", "unpaired"),
        ("U im in graz\n+ 1 fact identity 6 User lives in Graz.\n", "no marks for it"),
        ("U «im in graz»\n+ 1 User lives in Graz.\n", "a sort, a category"),
        ("U «im in graz» and «linz»\n+ 1 fact identity 6 User lives in Graz.\n", "each pair of marks"),
        ("U «graz»\n+ 1 fact identity 6 {?} User lives in Graz.\n", "not the assistant's"),
        ("U «shes ill»\n+ 1 fact health 6 {my mum:} User's mum is ill.\n", "Its lead is not"),
        ("U «im in graz»\n+ 1 fact identity 6 User lives in Graz. > 2\n", "has not been told"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, lines, fault):
    with pytest.raises(ValueError, match=rf"one.txt:\d+: .*{fault}"):
        read(tmp_path, lines)


def test_the_data_is_well_formed_and_shares_no_sentence_with_the_life_stories():
    trained = {said.text.lower() for one in people_in(".*") for said in one.messages}
    trained |= {text.lower() for pair in pairs_in(".*") for text in (pair.earlier, pair.later)}
    trained |= {question.text.lower() for question in questions_in(".*")}
    stories = [read_story(path)["messages"] for path in ROOT.glob("benchmarks/lives/**/*.txt")]
    measured = {said["content"].lower() for story in stories for said in story if len(said["content"].split()) > 7}

    assert (len(trained) > 15_000, len(measured) > 400) == (True, True)
    assert len(trained & measured) == 0  # a count, since a failure must not show held-out text


def test_every_question_is_about_facts_that_were_told():
    told = {one.name: {fact.number for said in one.messages for fact in said.facts} for one in people_in(".*")}
    questions = questions_in(".*")

    assert len(questions) > 6_000
    assert [question for question in questions if not told[question.person].issuperset(question.answers)] == []
