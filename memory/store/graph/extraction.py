"""Finds the people, places and things in a statement, and how they are related."""

import re

from memory.models import EntityType
from memory.store.graph.fragments import USER, GraphFragment, Named, Triple
from memory.store.graph.relatives import NOT_NAMES, Relative, relatives_in
from memory.text.english import STOP_WORDS
from memory.text.grammar import lexicon as words
from memory.text.grammar.claims import SELF, Claim, read_claim
from memory.text.terms import fold, stem
from memory.text.wording import Wording

MOST = 8
_WORD = r"[A-ZÀ-ÞĀ-ŽА-Я][\w&+#-]*"
NAME = re.compile(rf"(?<![\w'’-])(?:(?:Dr|Mr|Mrs|Ms|St)\.? )?{_WORD}(?: (?:of )?{_WORD})*")
AFTER_THE_SUBJECT = re.compile(r"(?:: s?he(?P<is>['’]?s)?|[,:])? (?!and\b|who\b|his\b|her\b|i\b|we\b|my\b)", re.I)
UNSURE = re.compile(
    r"\b(?:if|maybe|might|perhaps|wish|would|hop(?:e|ing)|thinks?|thinking|wants?|says|said|or)\b"
    r"|\?|(?:n['’]t|not) decided",
    re.I,
)
DENIES_A_RELATIVE = re.compile(rf"(?:\bnot|n['’]t|\bno longer) (?:my|our) (?:\w+ )?{words.PERSON}\b(?!['’]s)", re.I)
DECIDED = re.compile(r"\b(?:decided|agreed) (?:to|on) ((?:\S+ ){0,4}?\S+)(?: because|[,.]|$)")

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
# Other verbs whose object, if it is a name, is worth a relation: "studies at Bergen".
TIES = set(
    map(stem, "study teach volunteer play train support attend visit own choose join meet manage lead run".split())
)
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
    """A relation is read only where the statement plainly says it."""
    text = text.removeprefix(f"{speaker}: ")[:1_000]
    me = Named(speaker or USER, EntityType.PERSON)
    relatives = list(relatives_in(text, me, f"{speaker}'s" if speaker else "my"))[:MOST]
    known = {named.name for relative in relatives for named in (relative.of, relative.person)}
    subject, claim = _subject_and_claim(text, speaker, me, relatives)
    names = [name for name in _names(text, claim) if name.name not in known]
    if subject is None and names and claim.subject != SELF and claim.noun == fold(names[0].name):
        subject = names[0]
    facts = GraphFragment()
    if not DENIES_A_RELATIVE.search(text):
        facts.triples += [Triple(relative.of, f"has_{relative.role}", relative.person) for relative in relatives]
    if subject and not claim.planned and not UNSURE.search(text):
        facts.triples += _stated(subject, claim, [name for name in names if name != subject])
    objects = [triple.object for triple in facts.triples]
    facts.entities += [name for name in dict.fromkeys([*objects, *names]) if name != me][:MOST]
    if subject == me and not Wording(text).is_negated and (decided := DECIDED.search(text)):
        facts.entities.append(Named(decided[1], EntityType.DECISION))
        facts.triples.append(Triple(me, "decided", facts.entities[-1]))
    return facts


def _subject_and_claim(text: str, speaker: str, me: Named, relatives: list[Relative]) -> tuple[Named | None, Claim]:
    """Of "my brother's wife Anna is a nurse": Anna, and the claim that she is a nurse."""
    opening = [relative for relative in relatives if relative.span.start == 0 and relative.span.end]
    if not opening:
        claim = read_claim(text, speaker)
        is_own = claim.subject == SELF and not (relatives and claim.attribute in ("have", "partner", "manager", "name"))
        # "Tom's car is a Golf" says nothing of what the speaker has.
        return me if is_own and not re.search(r"\w['’]s ", claim.noun) else None, claim
    rest = AFTER_THE_SUBJECT.match(text, opening[0].span.end)
    if len(opening) > 1 or opening[0].is_said_plainly or not rest:
        return None, Claim("")
    return opening[0].person, read_claim(f"I {'is' if rest['is'] else ''} {text[rest.end() :]}")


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
    if claim.attribute in BY_ATTRIBUTE and (claim.current or claim.attribute == "home"):
        predicate, kind = BY_ATTRIBUTE[claim.attribute]
        value = _named_value(in_value[0], claim, kind) if in_value else None
        value = value or _plain_value(claim, kind)
        return [Triple(subject, prefix + predicate, value)] if value else []
    if in_value and claim.attribute in TIES:
        verb = re.search(
            rf"\b(\w+(?: {words.PREPOSITION})?) (?:the )?{re.escape(fold(in_value[0].name))}(?!')", claim.text
        )
        if verb and stem(verb[1].split()[0]) == claim.attribute:
            return [Triple(subject, prefix + verb[1].replace(" ", "_"), in_value[0])]
    return []


def _named_value(name: Named, claim: Claim, kind: str) -> Named | None:
    """Not in "I like Tom's cooking", "I live with Tom" or "I work for a firm in Halifax"."""
    key = re.escape(fold(name.name))
    opening = r"(?:^|\b(?:in|to) )" if kind == EntityType.PLACE else r"^(?:(?:at|for|with|an?|my|our) )?"
    is_value = re.search(rf"{opening}(?:the )?{key}(?!'s)", claim.value)
    if kind == EntityType.CONCEPT:
        return name if re.search(rf"{key}(?: \w*\d\w*)?$", _first_phrase(claim.value)) else None
    return (
        Named(name.name, kind) if is_value and (kind == EntityType.PERSON or name.type != EntityType.PERSON) else None
    )


def _plain_value(claim: Claim, kind: str) -> Named | None:
    """A few words with no capital. "A dorm" and "on tinned soup" are no place, and "a weakness for" no possession."""
    plain = _first_phrase(claim.value)
    if not 0 < len(plain.split()) <= 3 or set(plain.split()) & STOP_WORDS or "'s" in plain:
        return None
    if kind != EntityType.CONCEPT and not re.search(rf"\b(?:in|to|at|for|is|with) {re.escape(plain)}\b", claim.text):
        return None
    is_all = re.search(rf"{re.escape(plain)}(?:$|,| called| named)", claim.value)
    return (
        Named(plain, kind)
        if is_all or not (claim.attribute == "have" or plain.endswith("ing") or f"{plain} of " in claim.value)
        else None
    )


def _first_phrase(value: str) -> str:
    return re.sub(r"^(?:an?|the|my|our|some|only) ", "", re.split(rf",| {words.PREPOSITION}\b", value)[0])
