"""The pleasantries with which a message may open."""

import re

HELLO = r"hi|hiya|hey|heya|hello|yo|there|(?:good )?(?:morning|afternoon|evening)"
PLEASANTRIES = re.compile(
    rf"(?:(?:thanks|thank you|cheers|ok|okay|great|oh|and|also|btw|{HELLO})[,.! ]{{1,3}}){{1,4}}"
    r"(?=(?:i|im|my|(?-i:[A-Z][a-z]+) here)\b)",
    re.I,
)
ONLY_ENGLISH = re.compile(r"hiya|heya|hello|there|morning|afternoon|evening|thank|cheers", re.I)
# German for "on holiday" and the like, which the tagger takes for someone who gives their name.
GERMAN_WHEREABOUTS = re.compile(
    r"\bim (?:urlaub|büro|zug|bett|auto|moment|garten|stau|krankenhaus|homeoffice|supermarkt|unterricht)\b", re.I
)
CASUAL_I_AM = re.compile(r"[Ii]m (?P<what>[^,.!?\n]{2,60})[.!]*|(?P<who>[A-Z][a-z]+) here[.!]*")
