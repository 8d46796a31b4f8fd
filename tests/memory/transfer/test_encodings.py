"""A file is read rightly or refused by name."""

import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.errors import Invalid
from memory.transfer.files import open_members
from tests.support import texts


def read(content, encoding=None):
    with open_members(io.BytesIO(content), encoding) as (members, _), members[0].open_text() as text:
        return text.read()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Я живу в Москве.\nУ меня аллергия на арахис.\nМою сестру зовут Ольга."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy"),
        ("mac_roman", "Wohnt in München\nMag Käse und süße Äpfel"),
        ("cp1252", "It’s Ana’s dog – “Rex”"),
        *(("cp1252", text) for text in ("Zoë", "São Paulo", "señal", "Genève, Tromsø, Hélène, Bjørn", "Likes 20°C")),
        *(("cp1252", text) for text in ("Rent is €900 a month.", "Earns £50", "Ich heiße Jürgen", "Crème brûlée")),
        ("cp1253", "Μένω στην Αθήνα και δουλεύω σε ένα νοσοκομείο"),
        ("utf-8", "Pays rent on the first of the month.\nRent is €900"),
        ("utf-8", "→ ✓ ★"),
        ("utf-8-sig", "Owns a café"),
        ("utf-16", "Живу в Москве"),
        ("utf-32", "Owns a café"),
    ],
)
def test_a_usual_encoding_is_read(encoding, text):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1250", text) for text in ("Lubię kawę", "Mieszkam w Łodzi", "Bydlím v Brně", "Győrben élek", "Gdańsk")),
        *(("cp1251", text) for text in ("Люблю чай", "Lives in Уфа", "Я", "text,date\nЛюблю кофе,2024-03-25")),
        *(("mac_roman", text) for text in ("Owns a café", "Zoë waters them.", "la aplicación", "mi contraseña")),
        *((encoding, "J'habite à Besançon et j'aime la crème brûlée.") for encoding in ("cp1252", "mac_roman")),
        *(("cp1252", text) for text in ("Vive en Málaga. Su cumpleaños es en año nuevo.", "Earns £50", "Rent is €900")),
        ("cp1250", "Mieszkam w Łodzi.\nLubię żółty ser i gęś.\nMój brat ma na imię Paweł."),
        ("cp932", "私は東京に住んでいます。"),
        ("cp1254", "Çay içmeyi seviyorum, ağabeyim doktor"),
        ("cp1255", "אני גר בתל אביב"),
        ("gb18030", "我住在北京"),
    ],
)
def test_a_doubtful_file_is_refused_rather_than_garbled(encoding, text):
    try:
        outcome = read(text.encode(encoding))
    except Invalid as error:
        outcome = str(error)

    assert outcome == text or "option encoding" in outcome
    assert read(text.encode(encoding), encoding) == text


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0\ufeff")),
    st.sampled_from([None, "cp1251"]),
)
def test_valid_utf8_is_never_misread(text, chosen):
    assert read(f"a: {text} Ã© \x1b[0m".encode(), chosen) == f"a: {text} Ã© \x1b[0m"


def test_damaged_utf8_is_refused_rather_than_read_as_something_else():
    with pytest.raises(Invalid, match="encoding"):
        read("Owns a café in Évora\n".encode() + b"Likes tea \xff\n")


def test_letters_far_into_a_large_file_decide_without_holding_it():
    source = io.BytesIO(b"Likes tea\n" * 3_000_000 + "Likes crème brûlée".encode("cp1252"))
    tracemalloc.start()
    with open_members(source) as (members, _):
        encoding = members[0].encoding
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (encoding, peak < 15_000_000) == ("cp1252", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_sample_does_not_end_within_a_character(monkeypatch, encoding, shift):
    monkeypatch.setattr("memory.transfer.encoding.SAMPLE", 64)
    text = "x" * shift + "Живу в Уфе 😀 " * 20

    assert read(text.encode(encoding)) == text


def test_an_ambiguous_file_stores_nothing_until_its_encoding_is_given(api):
    content = "Lubię kawę".encode("cp1250")
    assert "windows-1250" in api.upload(content).json()["error"]["message"]
    assert "encoding" in api.upload(content, encoding="base64").json()["error"]["fields"]

    api.load(content, encoding="Windows-1250")

    assert texts(api.facts()) == ["Lubię kawę"]
