"""Turns a statement that is in doubt into a question. What is not simple enough to turn safely is quoted."""

import re

VERBS = """live work like love prefer enjoy hate drive own use play study teach run eat drink take keep rent want need
    speak go have cycle commute manage volunteer train smoke wear bank stay""".split()
THIRD_PERSON = {f"{verb}s": verb for verb in VERBS} | {"has": "have", "goes": "go", "studies": "study"}
THIRD_PERSON["teaches"] = "teach"
YOURS = {"my": "your", "me": "you", "mine": "yours", "myself": "yourself", "our": "your", "us": "you"}

NOT_SIMPLE = re.compile(
    r"[.!?] |[,;:?“\"\n]|n['’]t\b|\b(?:I|[Ww]e|not|no|never|but|because|so|still|just|now|currently|been|to be)\b"
)
OPENING = re.compile(
    r"(?:(?:I|We)(?P<be> am| are|['’]m|['’]re)|(?:I|We) (?P<verb>\w+)|(?P<got>I['’]ve got)) (?P<rest>.+)"
)
ABOUT_THE_USER = re.compile(r"(?:(?:The user|User) )?(?P<verb>\w+) (?P<rest>.+)")
MINE = re.compile(r"(?:My|Our) (?P<thing>\w+(?: \w+){0,2}?) (?P<be>is|are) (?P<rest>.+)")
PAST = re.compile(r"(?:got|had|\w+ed|\w+en|done|gone|made|left|lost|bought|sold)\b")


def question_about(text: str) -> str:
    return _turned(text.strip().rstrip(".!")) or f"Is this still true? “{text}”"


def _turned(text: str) -> str | None:
    if found := OPENING.fullmatch(text):
        verb = "have" if found["got"] else found["verb"]
        if found["be"]:
            return _ask("Are you still", found["rest"])
        is_perfect = found["verb"] == "have" and PAST.match(found["rest"])
        return _ask(f"Do you still {verb}", found["rest"]) if verb in VERBS and not is_perfect else None
    if found := MINE.fullmatch(text):
        is_one_thing = not {"and", "who", "that", "says", "thinks", "said"} & set(found["thing"].split())
        return _ask(f"{found['be'].title()} your {found['thing']} still", found["rest"]) if is_one_thing else None
    if (found := ABOUT_THE_USER.fullmatch(text)) and (verb := THIRD_PERSON.get(found["verb"].lower())):
        is_clear = not (PAST.match(found["rest"]) or re.search(r"\b(?:and|his|her|their|is|are)\b", found["rest"]))
        return _ask(f"Do you still {verb}", found["rest"]) if is_clear else None
    return None


def _ask(opening: str, rest: str) -> str | None:
    if NOT_SIMPLE.search(rest):
        return None
    return f"{opening} {' '.join(YOURS.get(word, word) for word in rest.split())}?"
