import pytest

from tests.support import texts

STORED = {
    "花生": "我对花生过敏",
    "猫": "我家有一只猫",
    "ラーメン": "好きな食べ物はラーメンです",
    "ถั่วลิสง": "ฉันแพ้ถั่วลิสงมาก",
    "москва": "Я живу в Москве",
    "서울": "저는 서울에 살아요",
    "CAFE zurich": "Met at a café in Zürich",
    "lodz": "Born in Łódź",
    "buy": "Bought a kayak",
    "ＷＩＦＩ": "The wifi is slow",
}


def test_keywords_match_in_any_script_whatever_the_case_and_accents(api, keywords_only):
    for text in STORED.values():
        api.remember(text)

    assert {query: texts(api.recall(query)) for query in STORED} == {query: [text] for query, text in STORED.items()}


@pytest.mark.parametrize(
    "codes",
    [
        ["INV-2024-001", "INV-2024-010", "INV-001-2024"],
        ["ana.bo@example.org", "bo.ana@example.org", "ana.bo@example.com"],
        ["v1.2.3", "v1.3.2", "v1.2.30"],
    ],
    ids=lambda codes: codes[0],
)
def test_a_code_is_found_exactly(api, codes):
    api.say(*(f"Please note {code}." for code in codes))

    assert [api.recall(f"What about {code.removeprefix('v')}?")[0]["text"] for code in codes] == [
        f"Please note {code}." for code in codes
    ]


def test_the_english_embedder_does_not_make_other_scripts_look_related(api):
    for text in STORED.values():
        api.remember(text)

    assert api.recall("Как настроить принтер?", min_score=0.2) == api.recall("如何安装打印机", min_score=0.2) == []
    assert texts(api.recall("花生", min_score=0.5)) == ["我对花生过敏"]
