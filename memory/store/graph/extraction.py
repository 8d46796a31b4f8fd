"""Finds the people, places and things in a statement, and how they are related."""

import re

from memory.models import EntityType
from memory.store.graph.fragments import USER, GraphFragment, Named, Triple
from memory.text.english import MONTHS, STOP_WORDS, WEEKDAYS
from memory.text.grammar import lexicon as words
from memory.text.grammar.claims import SELF, Claim, read_claim
from memory.text.terms import fold, stem

MOST = 8
_WORD = r"[A-ZÀ-ÞĀ-ŽА-Я][\w&+#-]*"
NAME = re.compile(rf"(?<![\w'’-])(?:(?:Dr|Mr|Mrs|Ms|St)\.? )?{_WORD}(?: (?:of )?{_WORD})*")
NOT_NAMES = STOP_WORDS | {*MONTHS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS), "user", "ok", "pm"}
RELATIVE = re.compile(rf"\b(?:my|our|user's) (?:\w+ )?({words.PERSON})\b", re.I)

BY_ATTRIBUTE = {
    "home": ("lives_in", EntityType.PLACE),
    "employer": ("works_at", EntityType.ORGANISATION),
    "bank": ("banks_with", EntityType.ORGANISATION),
    "partner": ("has_partner", EntityType.PERSON),
    "manager": ("has_manager", EntityType.PERSON),
    "name": ("is_called", EntityType.PERSON),
    "occupation": ("works_as", EntityType.CONCEPT),
    "allergy": ("allergic_to", EntityType.CONCEPT),
    "like": ("likes", EntityType.CONCEPT),
    "have": ("has", EntityType.CONCEPT),
    "drive": ("drives", EntityType.CONCEPT),
    "use": ("uses", EntityType.CONCEPT),
}
# By what stands before the name, the name itself, and what follows.
BY_SURROUNDINGS = [
    (EntityType.PROJECT, re.compile(r"(?:project|app|codename) <|<Project |> (?:project|app|launch)\b")),
    (
        EntityType.EVENT,
        re.compile(r"(?:Festival|Conference|Marathon|Summit|Cup|Day|Week)>|> (?:festival|conference|concert)"),
    ),
    (
        EntityType.ORGANISATION,
        re.compile(r"(?:Inc|Ltd|GmbH|Labs?|Systems|Bank|School|Hospital|Group|College)>|University"),
    ),
    (
        EntityType.PERSON,
        re.compile(
            rf"(?:{words.PERSON},?|with|met|named|called|told|married) <|<(?:Dr|Mr|Mrs|Ms)\b|> (?:is my|and I)\b"
        ),
    ),
    (
        EntityType.PLACE,
        re.compile(r"\b(?:in|near|visit\w*|(?:went|trip|flew|go\w*|travel\w*|been) to|from) (?:the )?<"),
    ),
    (EntityType.ORGANISATION, re.compile(r"\b(?:at|joined) <")),
]


def read_graph(text: str, speaker: str = "") -> GraphFragment:
    claim = read_claim(text, speaker)
    text = text.removeprefix(f"{speaker}: ")[:1_000]
    me = Named(speaker or USER, EntityType.PERSON)
    names = _names(text, claim)
    facts = GraphFragment()
    subject = me if claim.subject == SELF else None
    if names and text.startswith(names[0].name) and claim.subject != SELF:
        subject = names[0]
    if relative := RELATIVE.search(text):
        named = next(
            (
                name
                for name in names
                if re.match(rf",? (?:is )?(?:called |named )?{re.escape(name.name)}", text[relative.end() :])
            ),
            None,
        )
        role = f"{speaker}'s {relative[1].lower()}" if speaker else f"my {relative[1].lower()}"
        if named is None and claim.subject == SELF and names and fold(names[0].name) == claim.value:
            named = names[0]
        person = Named(named.name, EntityType.PERSON, role) if named else Named(role, EntityType.PERSON)
        names = [name for name in names if name != named]
        facts.entities.append(person)
        facts.triples.append(Triple(me, f"has_{relative[1].lower()}", person))
        subject = person if relative.start() < 5 and claim.subject != SELF else subject
    if subject and not claim.planned:
        facts.triples += _stated(subject, claim, [name for name in names if name != subject])
    objects = [triple.object for triple in facts.triples]
    facts.entities += [name for name in [*objects, *names] if name != me][:MOST]
    if decided := re.search(r"\b(?:decided|agreed) (?:to|on) ((?:\S+ ){0,4}?\S+)(?: because|[,.]|$)", text):
        facts.entities.append(Named(decided[1], EntityType.DECISION))
        facts.triples.append(Triple(me, "decided", facts.entities[-1]))
    return facts


def _names(text: str, claim: Claim) -> list[Named]:
    names = []
    for match in NAME.finditer(text):
        parts = match[0].split()
        while parts and parts[0].lower() in NOT_NAMES:
            parts.pop(0)
        while parts and parts[-1].lower() in NOT_NAMES:
            parts.pop()
        name = " ".join(parts)
        # A capital at the start of a sentence proves nothing, unless the word is the subject of a verb.
        opens = re.search(r"(?:^|[.!?:] )$", text[: match.start()]) and match[0].startswith(name)
        is_subject = re.match(r" (?:is my|and I|[a-z]+s|is|has)\b", text[match.end() :]) and not name.endswith("ing")
        if len(name) > 1 and (not opens or (is_subject and (claim.subject != SELF or fold(name) == claim.value))):
            marked = text.replace(name, f"<{name}>", 1)
            default = EntityType.PERSON if opens and claim.attribute in BY_ATTRIBUTE else EntityType.CONCEPT
            names.append(Named(name, next((kind for kind, clue in BY_SURROUNDINGS if clue.search(marked)), default)))
    return names[:MOST]


def _stated(subject: Named, claim: Claim, names: list[Named]) -> list[Triple]:
    in_value = [name for name in names if fold(name.name) in claim.value]
    prefix = "not_" if claim.denied else ""
    if claim.attribute in BY_ATTRIBUTE:
        predicate, kind = BY_ATTRIBUTE[claim.attribute]
        plain = re.sub(r"^(?:an?|the|my|our|some) ", "", re.split(rf",| {words.PREPOSITION}\b", claim.value)[0])
        if in_value and (kind != EntityType.CONCEPT or fold(in_value[0].name) in plain):
            return [
                Triple(
                    subject,
                    prefix + predicate,
                    Named(in_value[0].name, in_value[0].type if kind == EntityType.CONCEPT else kind),
                )
            ]
        if 0 < len(plain.split()) <= 3 and not set(plain.split()) & STOP_WORDS:
            return [Triple(subject, prefix + predicate, Named(plain, kind))]
    elif in_value and claim.attribute not in ("end", "be", "instruction"):
        # Any other verb, if the name is its object: "studies at Bergen".
        verb = re.search(rf"\b(\w+(?: {words.PREPOSITION})?) (?:the )?{re.escape(fold(in_value[0].name))}", claim.text)
        if verb and stem(verb[1].split()[0]) == claim.attribute:
            return [Triple(subject, prefix + verb[1].replace(" ", "_"), in_value[0])]
    return []
