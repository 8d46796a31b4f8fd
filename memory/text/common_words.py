"""Everyday English words, which give nothing away by themselves. Each set holds stems, as the keyword index does."""

from memory.text.english import MONTHS, WEEKDAYS
from memory.text.terms import stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# People and pets, who are named by their relation to the speaker.
RELATIONS = _stems(
    """wife husband partner spouse girlfriend boyfriend fiance fiancee ex sister brother sibling son daughter kid child
    baby twin mum mom mother dad father parent grandma grandpa grandmother grandfather granny nan grandson
    granddaughter stepdad stepmum stepmom aunt uncle cousin niece nephew friend colleague coworker neighbour neighbor
    flatmate roommate boss manager client customer doctor dentist therapist teacher landlord landlady dog cat puppy"""
)

# The verbs with which people usually tell something about themselves.
VERBS = _stems(
    """like love hate dislike enjoy prefer want need take use eat drink cook speak learn study teach play read write
    watch listen own keep drive ride wear buy sell work live move visit go come get make know think feel avoid collect
    grow run walk swim practise practice support follow attend earn owe pay spend suffer include manage build
    see call"""
)

_TIME = """time today tomorrow yesterday tonight now day daily week weekly weekend month year morning afternoon evening
    night hour minute ago last next since until till soon later early late always never often sometimes usually
    currently recently already still yet again once twice anymore every"""
_GRAMMAR = """will yes yeah yep ok okay sure please thanks thank hello hi hey sorry well oh really actually maybe
    probably only even all each both other another more most less much many few little lot one two three first second
    up down out off back away around after before during between through without while because though although given
    something anything nothing everything someone anyone everyone own same such else btw user"""
_ACTIONS = """say tell ask give help try start stop find look put let seem leave bring mean show hear meet set change
    turn hold remember forget note mention plan hope wish decide send check open close finish happen become stay book
    add lose win talk share"""
_THINGS = """thing stuff way people person man woman family name number code word address phone email home house
    place city job car money life part kind type idea question answer problem issue reason fact detail information info
    list point end date age dose favourite favorite"""
_QUALITIES = """good great bad best better new old big small long short high low right wrong nice fine happy glad
    important possible real whole main current different true easy hard"""
COMMON = RELATIONS | VERBS | _stems(" ".join([_TIME, _GRAMMAR, _ACTIONS, _THINGS, _QUALITIES, *MONTHS, *WEEKDAYS]))
