import pytest

from tests.support import texts

LIFE = [
    "my name's Priya",
    "I live in Leeds",
    "I work as a radiographer",
    "I'm allergic to sesame",
    "My kids are Leo and Mia",
    "Always answer in bullet points",
    "I need to renew my passport",
]


def profile(api, **query):
    response = api.get("profile", user="a", **query)
    assert response.status_code == 200, response.content
    return response.json()


def lines(api, **query):
    return {section["name"]: texts(section["lines"]) for section in profile(api, **query)["sections"]}


@pytest.mark.parametrize("way", ["learn", "remember"])
def test_it_is_grouped_and_every_line_cites_its_memory(api, way):
    for said in LIFE:
        getattr(api, way)(said)

    found = profile(api)

    names = ["identity", "home", "work", "health", "people", "instructions", "going_on"]
    assert [(section["name"], section["lines"][0]["text"].lower()) for section in found["sections"]] == list(
        zip(names, map(str.lower, LIFE), strict=True)
    )
    cited = {line["memory"]: line["text"] for section in found["sections"] for line in section["lines"]}
    assert cited == {memory["id"]: memory["text"] for memory in found["memories"]}
    assert api.ok("context", user="a")["text"] == api.ok("context", user="a", query="hi")["text"] == found["text"]


def test_it_follows_a_change_and_a_forget(api):
    api.learn("I live in Leeds")
    api.learn("We moved to Otley")
    assert lines(api) == {"home": ["We moved to Otley"]}

    api.delete(f"memories/{profile(api)['memories'][0]['id']}")

    assert profile(api) == {"text": "", "sections": [], "memories": []}


def test_what_passes_leaves_it_in_time(api):
    said = {"at": "2025-01-10T09:00:00Z"}
    api.learn(said | {"content": "my sister is pregnant!"}, said | {"content": "I have a migraine right now"})

    assert sorted(lines(api, now="2025-01-11T09:00:00Z")) == ["going_on", "people"]
    assert lines(api, now="2026-01-11T09:00:00Z") == {}


def test_an_excerpt_leaves_it_once_its_message_has_been_read(api):
    api.say("allergy season makes for a good opening line in a novel, supposedly")
    assert "allergy" in profile(api)["text"]

    api.end()

    assert all(memory["kind"] != "excerpt" for memory in profile(api)["memories"])


def test_it_stays_short_and_keeps_the_name(api):
    api.remember("My name is Ana")
    for number in range(40):
        api.remember(
            f"Project {number} ships on port {8000 + number}", category="work", importance=0.8, reconcile=False
        )

    assert len(profile(api)["memories"]) < 10
    assert lines(api)["identity"] == ["My name is Ana"]


def test_a_job_is_under_work_whatever_category_the_reader_gave_it(api):
    api.learn("My name is Nora. I live in Glasgow. I work as a vet nurse. I'm allergic to penicillin.")
    api.learn("I'm the CTO.", user="b")

    assert lines(api)["work"] == ["I work as a vet nurse."]
    assert "Work:\n- I'm the CTO." in api.get("profile", user="b").json()["text"]


@pytest.mark.parametrize(
    "said",
    ["cant have shellfish, throat swells up", "I come out in hives if I eat kiwi", "Amoxicillin gives me hives."],
)
def test_an_allergy_that_is_told_by_its_reaction_is_in_every_prompt(api, said):
    api.learn(said)

    assert said[1:] in api.get("profile", user="a").json()["text"]


@pytest.mark.parametrize("said", ["what should i do if my throat swells", "Suppose I come out in hives at the party."])
def test_but_not_one_that_is_asked_about_or_imagined(api, said):
    api.learn(said)

    assert api.get("profile", user="a").json()["text"] == ""


def test_everyday_words_for_a_job_and_a_child_count(api):
    api.learn("I do payroll for a boatyard", "My lad Idris is 6")

    assert lines(api) == {"work": ["I do payroll for a boatyard"], "people": ["My lad Idris is 6"]}


@pytest.mark.parametrize(
    "said",
    [
        "Been at Siemens 6 years",
        "just joined Monzo as a data analyst",
        "got a job at the council",
        "nurse at the royal free, mostly nights",
        "Quit halfords lol, started at Rolls Royce",
        "hiya im a nurse",
    ],
)
def test_a_job_is_there_though_told_without_an_i(api, said):
    api.learn(said)

    assert list(lines(api)) == ["work"]


@pytest.mark.parametrize(
    "said",
    [
        "Doctor at the clinic says I have asthma",
        "Teacher for my son is Mrs Day",
        "Cardiologist at St Thomas diagnosed atrial fibrillation",
        "Nurse at the surgery confirmed I'm allergic to penicillin",
        "Vet at Medivet found a lump on Rex",
        "Dentist at ten tomorrow",
        "I quit drinking and started at AA",
    ],
)
def test_another_persons_job_is_not_theirs(api, said):
    api.learn(said)

    assert api.facts() and "work" not in lines(api)


@pytest.mark.parametrize(
    ("said", "told"),
    [
        ("hiya im Roisin", {"identity": ["Im Roisin"]}),
        ("morning! Dave here", {"identity": ["Dave here"]}),
        ("hi im Sarah", {"identity": ["Im Sarah"]}),
        ("hey im back", {}),
        ("hi, Still here", {}),
        ("Hey, im Urlaub", {}),
        ("Hi, im Büro", {}),
        ("hi im Zug", {}),
    ],
)
def test_a_name_is_learned_from_a_greeting(api, said, told):
    api.learn(said)

    assert lines(api) == told
