"""Ordinary and awkward inputs of any size, for `benchmarks.linearity`. Each is a function of its length."""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

Shape = Callable[[int], Any]


def repeated(unit: str, opening: str = "", closing: str = "") -> Shape:
    """`@` in the unit becomes a running number."""

    def make(size: int) -> str:
        count = (size - len(opening) - len(closing)) // len(unit.replace("@", "0000000"))
        return opening + "".join(unit.replace("@", f"{number:07}") for number in range(count)) + closing

    return make


def joined(*halves: Shape) -> Shape:
    return lambda size: "".join(half(size // len(halves)) for half in halves)


TEXTS = {
    "prose": repeated("I moved to Graz last week, and my sister Ines works at Borealis. Is that far? "),
    "no spaces": repeated("a"),
    "no punctuation": repeated("we walked home "),
    "only spaces": repeated(" "),
    "spaces within": repeated(" ", "I like", "tea"),
    "line breaks": repeated("\n"),
    "tiny sentences": repeated("No. "),
    "digits": repeated("1"),
    "groups of digits": repeated("4111 "),
    "dots": repeated(".", closing="x"),
    "joined words": repeated("a-"),
    "brackets": repeated("[("),
    "quotes": repeated("\"'“ "),
    "Chinese": repeated("我住在北京"),
    "stacked accents": repeated("\u0301\u0323", "e"),
}
SECRETS = {
    "labels": repeated("password "),
    "labels and values": repeated("password="),
    "key prefixes": repeated("sk-"),
    "token prefixes": repeated("eyJ"),
    "key headers": repeated("-----BEGIN PRIVATE KEY-----"),
    "addresses": repeated("://a:"),
    "labels in sentences": repeated("my password is "),
    "secrets": repeated("My password is Hunter@!x. "),
    "doubtful sentences": repeated("My password is marvellous. "),
    "open quotes": repeated('password="'),
    "one long value": repeated("a1", "my password is "),
    "a secret said again": repeated("Hunter2!x ", "My password is "),
    "commands": repeated("mysql curl "),
    "a value of commas": repeated(",", "password: "),
}
DATES = {
    "relative days": repeated("yesterday "),
    "written dates": repeated("on 3 May 2021, "),
    "numeric dates": repeated("1/2/"),
    "unfinished phrases": repeated("the last few "),
    "one long word": repeated("a", "last "),
}
STATEMENTS = {
    "openings": repeated("well, "),
    "breaks with no clause": repeated(", I"),
    "a dangling clause": repeated(", I go", "When I go"),
    "requests to edit": repeated("fix "),
    "code fences": repeated("``` "),
    "dashes": repeated("- "),
    "adverbs": repeated("really ", "I "),
    "names": repeated("Ana ", "I met "),
}
COMMANDS = {
    "remember, prose": repeated("I like tea. ", "Remember that "),
    "remember, spaces": repeated(" ", "Remember", "?"),
    "do not forget, marks": repeated("!", "Don't forget it", "x"),
    "a topic of spaces": repeated(" ", "What do you remember about x", "?x"),
    "a topic of marks": repeated("!", "/memories x", "?x"),
    "politeness": repeated("please "),
}
DESCRIPTIONS = {
    "words": repeated("my old job ", "Forget "),
    "spaces": repeated(" ", "Forget my", "x"),
    "marks": repeated("!", "Forget my", "x"),
    "thanks": repeated(", thanks", "Forget my", "x"),
}
ANSWERS = {
    "many facts": repeated('{"text": "Likes tea"}, ', '{"facts": [', "{}]}"),
    "prose first": repeated("Let me see. ", closing='{"facts": []}'),
    "only spaces": repeated(" "),
    "open brackets": repeated("["),
    "open objects": repeated('{"facts":'),
    "empty lists": repeated("[] "),
    "an open string": repeated("a", '{"facts": ["'),
    "reasoning tags": repeated("<think>"),
    "digits": repeated("1", '{"facts": ['),
}


def _chatgpt_chain(size: int) -> str:
    said = {"author": {"role": "user"}, "content": {"parts": ["Hi"]}}
    nodes = {str(number): {"parent": str(number - 1), "message": said} for number in range(size // 100)}
    return json.dumps([{"id": "c", "mapping": nodes}])


def _claude_chain(size: int) -> str:
    said = [
        {"uuid": f"m{number}", "parent_message_uuid": f"m{number - 1}", "sender": "human", "text": "Hi"}
        for number in range(size // 90)
    ]
    return json.dumps([{"uuid": "c", "chat_messages": said}])


def _archive(size: int) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in range(size // 120):
            archive.writestr(f"{number}.txt", "Likes tea")
    return packed.getvalue()


SAID = '{"role": "user", "content": "Hi"}'
CHATGPT = '{"mapping": {"a": {"message": {"author": {"role": "assistant"}, "content": {"parts": ["', '"]}}}}}'
EXPORT = '{"format": "recallery-export", "version": 1, "memories": ['
FILES: dict[str, dict[str, Shape]] = {
    "ChatGPT": {
        "many conversations": repeated("Hi".join(CHATGPT) + ",", "[", "{}]"),
        "a deep chain": _chatgpt_chain,
        "open citations": repeated("【†", *CHATGPT),
    },
    "Claude": {
        "many conversations": repeated(
            '{"uuid": "@", "chat_messages": [{"sender": "human", "text": "Hi"}]},', "[", "{}]"
        ),
        "a deep chain": _claude_chain,
        "sentences that point back": repeated("It is so. ", '{"conversations_memory": "', '"}'),
    },
    "messages": {
        "many messages": repeated(f"{SAID},", '{"messages": [', "{}]}"),
        "JSON Lines": repeated(f"{SAID}\n"),
        "many fields, many messages": joined(repeated('"k@": 1,', "{"), repeated(f"{SAID},", '"messages": [', "{}]}")),
        "trailing commas": repeated('{"role": "user", "content": "Hi",}'),
        "many lists": repeated('"messages": [],', "{", '"a": 1}'),
    },
    "Mem0": {
        "many memories": repeated('{"id": "@", "memory": "Likes tea", "created_at": "2024-05-08"},', "[", "{}]"),
        "many categories": repeated('"@",', '{"memory": "Likes tea", "categories": [', '"x"]}'),
    },
    "MCP": {
        "many entities": repeated(
            '{"type": "entity", "name": "Ana", "observations": ["Has lived in Graz since 2020"]}\n'
        ),
        "a long name, many observations": joined(
            repeated("a", '{"type": "entity", "name": "'),
            repeated('"Has lived in Graz",', '", "observations": [', '""]}'),
        ),
    },
    "CSV": {
        "many rows": repeated("Likes tea,2024-05-08\n", "text,date\n"),
        "many columns, many rows": joined(repeated(",c@", "text,date"), repeated("\nLikes tea,2024-05-08")),
        "a long title, many rows": joined(repeated("c", "text,id,"), repeated("\nLikes tea,@,x")),
        "quotes": repeated('""', 'text,date\n"', '",'),
    },
    "list": {
        "many bullets": repeated("- Likes green tea\n"),
        "one paragraph": repeated("Likes tea. It is so. "),
        "sentences that point back": repeated("It is so. "),
        "line breaks": repeated("\n", closing="Likes tea"),
        "continued lines": repeated("- Likes coffee\n" + "  and tea\n" * 100),
        "brackets": repeated("[1"),
        "comments": repeated("// a\n", closing="Likes tea"),
    },
    "Recallery's export": {
        "many memories": repeated('{"id": "@", "text": "Likes tea"},', EXPORT, "{}]}"),
    },
    "ZIP": {"many files": _archive},
}
RECORDS = {
    "a line of text": repeated("a"),
    "a line of spaces": repeated(" ", closing="x"),
    "a message": repeated("a", '[{"role": "user", "content": "', '"}]'),
    "a cell": repeated("a", 'text,date\n"', '",'),
}
