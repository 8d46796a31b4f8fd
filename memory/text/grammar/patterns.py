"""The shapes that statements take, as patterns over normalised text."""

import re

from memory.text.dates import NUMBERS
from memory.text.grammar import lexicon as words
from memory.text.grammar.lexicon import ADVERB, AUXILIARY, PAST_VERB, PREPOSITION

LEAD_INS = re.compile(rf"^(?:{words.LEAD_IN}\b[\s,:;!.–—-]*)+")
SPELT_NUMBER = re.compile(rf"\b(?:{'|'.join(NUMBERS[1:])})\b|(?<=have )one\b")
TIME_FILLER = re.compile(
    r"\b(from now on|going forward|these days|nowadays|right now|at the moment|as of \w+( \w+)?|now|anymore|currently"
    r"|recently|lately|after all|for good|at all|altogether|entirely|completely|please|pls|though|again|instead(?! of)"
    r"|a (?:while|bit) (?:ago|back))\b"
)
RESOLVED_DATE = re.compile(
    rf"\b(?:in the week of|on the weekend of|on|in|around) (?:\d\d? )?(?:{words.MONTH} |"
    rf"(?:spring|summer|autumn|winter) )?\d{{4}}\b"
)
REASON = re.compile(r"(?:,| -| –| —)? \b(?:because|since (?:it|i|we|the|they)|so that|which|as (?:it|i|we)|due to)\b.*")
FINITE = (
    rf"(?:{AUXILIARY}|{PAST_VERB}|no longer|never|{ADVERB}(?= )|[a-z]+[^su'\W]s(?= (?!{AUXILIARY}\b|{PAST_VERB}\b))"
    r"|live|work|use|love|like|hate|go|meet|start|run)"
)
NOUN_SUBJECT = re.compile(rf"(?:(?P<owner>my|our|the) )?(?P<noun>\S+(?: \S+){{0,5}}?) (?P<rest>{FINITE}\b.*)")
NO_SUBJECT = re.compile(
    rf"(?:{ADVERB} )*(?:{PAST_VERB}|been|am|is|has|have|do(?:es)? not|can not|no longer|never|not|allergic|based"
    rf"|born|done"
    r"|(?:liv|work|driv|lov|lik|hat|us|mov|relocat|switch|study|learn|train|tak|enjoy|own|speak|play|prefer|drink|eat)"
    r"(?:e|es|s|ing)?)\b(?! (?:is|are|has|was)\b)"
)
INSTRUCTION = re.compile(
    r"(?:(?:always|never|only|just|do not|stop|you can|you should|(?:can|could|would) you(?: always)?|i "
    r"(?:want|need|would like) you to) )*"
    r"(?P<verb>call|address|refer|answer|reply|respond|write|speak|talk|keep|give|use|using|show|include|avoid"
    r"|format|explain"
    r"|be|make|skip|stick|switch|put|send|add|mention|suggest|recommend|ask|tell|cite|list|go|calling|adding"
    r"|giving|drop)\b"
)
NEGATION = re.compile(r"\b(?:not|never|no longer|no more)\b ?|(?<=have )no |(?<=has )no ")
FUTURE = re.compile(
    r"\b(?:will|going to|about to|plan(?:s|ning)? (?:to|on)|hop(?:e|es|ing) to|wants? to|would|might|may"
    r"(?= [a-z])|intends? to"
    r"|thinking (?:about|of)|considering|looking (?:to|for|at|into)|tempted|applied|applying|interview\w*"
    r"|trying to|should"
    r"|need to|almost|nearly|(?:am|is|are) (?:moving|relocating|visiting|staying))\b"
)
REPLACEMENTS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<verb>switch|chang|mov|migrat|upgrad|transferr|gone|went)\w* (?P<what>(?:\S+ ){0,3}?)from "
        r"(?P<old>.+?) (?:over )?to (?P<new>.+)",
        r"(?P<verb>switch|chang|mov|migrat|upgrad)\w* (?P<what>)(?:over )?to (?P<new>.+?) from (?P<old>.+)",
        r"(?P<verb>replac|swapp|trad|ditch|dropp|left|sold)\w* (?P<what>)(?:in |out )?(?P<old>.+?) (?:in )?"
        r"(?:with|for) (?P<new>.+)",
    )
]
# What has ended, wherever in a sentence it stands and whoever ended it.
ENDINGS = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:switch|chang|mov|migrat|upgrad|transferr)\w* .*?\b(?:from|off) (?!\d)(.+?) (?:over )?(?:to|onto) ",
        r"\b(?:ported|graduated|went|gone) (?:my|our) .*?\bfrom (?!\d)(.+?) to ",
        r"\b(?:has|have|is|who's) (?:replaced|replaces|overtaken|taken over from) (.+?)(?: as .*)?$",
        r"\b(?:took|taken|taking|weaned|got) (?:me|us|myself) off (.+)",
        r"\b(?:gave|given|threw|thrown|handed|sent|packed|traded|paid|shaved|called|broke|switched) ("
        r"(?:my|our|the) (?:\S+ ){1,3})(?:away|out|up|in|back|off)\b",
        r"\b(?:had|got) ((?:my|our|the) (?:\S+ ){1,3})(?:removed|(?:taken|ripped|pulled) (?:out|off)|put down"
        r"|stolen|shaved)",
        r"(?:^|, |^you can (?=stop|drop)|\bthey |\bhas |\band )(?:stop|drop|stopped|ended|scrapped|banned"
        r"|cancell?ed|discontinued|got rid of) (?!up |off )([^,]+)",
        r"\b(?:shaved off|threw (?:out|away)|took out|removed|handed in my notice at|sworn off|swore off"
        r"|cured of) ([^,]+)",
    )
]
SWITCHED_TO = re.compile(
    r"(?:switch|chang|upgrad|migrat|transferr|swapp)(?:ed|ing) (?:(?:my |our |the )?(?P<what>.+?) )??"
    r"(?:back |over )?to (?P<new>.+)"
)
HAS_STOPPED = re.compile(rf"(?:be (?!left|lost|sold|closed)|got )?{words.ENDING} (?!to |up |off )(.+)")
HAS_ENDED = re.compile(rf"(?:(?:{AUXILIARY}|{ADVERB}|been|got|sadly) )*{words.ENDED}(?: {PREPOSITION} .*)?")
NAME_IS_MY = re.compile(
    r"(?!my |our |the |it |that |this )(?P<name>\S+(?: \S+){0,2}?) (?:is|are|has become|became|"
    r"(?:took|has taken) over as)"
    rf" (?:{ADVERB} )*(?P<denial>not |no longer )?(?:my|our) (?P<role>.+)"
)
NO_HOME = re.compile(r"(?:the|a|an|another) .*\b(?:team|shift|department|role|plan|desk|floor)\b")
# Rewrites, in order, that bring the subject to the front.
SUBJECT_FIRST = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r" as of .*", ""),
        (r"^as (an? [^,]+),?$", r"i am \1"),
        (r"^(every \w+),? (i .+)", r"\2 \1"),
        (r"^(?:when|whenever|if|for|in) [^,]+, (?=(?:always|never|do not|please|use|keep) )", ""),
        (
            rf"^(?=(?:{PREPOSITION}|last|this|yesterday|today)\b)[^,]{{0,40}}?,? (?=(?:i|we|my|our) |(?<=, )the )",
            "",
        ),
        (r"^(?![^,]*\b(?:i|my|we|our)\b)[^,]{1,25}, (?=(?:i|my|we|our) )", ""),
    ]
]
INSTEAD = re.compile(r"(?:,? (?:instead of|rather than)|, not| and not) (?P<old>.+)$")

_BECOMES = r"(?:be|got|went|gone|became|become|turned|getting) (?:an? )?(?:\w+ly )?"
# By attribute: the ways to state it, each capturing the value. They are tried in order on what follows the
# subject, once auxiliaries, adverbs and negation are gone.
_FRAMES = {
    "household": [r"(?:be )?(?:liv(?:e|es|ing)|moved in) (alone|by \w+self|on \w+ own|with .+)"],
    "name": [r"(?:(?:call|address|refer to) me(?: as)?|go(?:es|ing)? by|(?:be )?(?:called|named)) (.+)"],
    "age": [r"(?:be|turn(?:ed|s)?) (\d{1,3})(?: years? old| yrs?)?(?: today)?$"],
    "home": [
        r"(?:be )?(?:liv(?:e|es|ing)|based|resid\w+|settled|located) (?:\w+ )?(?:in|at|near|on|out of) (.+)",
        r"(?:finished )?(?:moved|moving|relocat\w+|emigrated) (?:(?:back|house|home|out|over|up|down|here) )?"
        r"(?:to|into) (.+)",
        r"(?:be )?rent(?:s|ing)? an? (?:\w+ )?(?:flat|apartment|house|room|place) in (.+)",
    ],
    "employer": [
        r"(?:be |started |start )?(?:work(?:s|ing)?|employed|hired) (?:as .+ |\w+ )?(?:at|for|by) "
        r"(?!home|night|\d)(.+)",
        r"(?:started|got|took|accepted|landed|have|began) .*\b"
        r"(?:job|role|position|offer)\b.*? "
        r"(?:at|with|from) (.+)",
        rf"(?:be an? (?:\S+ ){{0,2}}(?!student){words.OCCUPATION}|started(?: as .+)?) at (?!\d)(.+)",
        r"joined (?!an? |the |my |our )(.+)",
    ],
    "occupation": [
        r"(?:be )?(?:work(?:s|ing)? as|(?:started|got|took) a (?:new )?job as|promoted to|got promoted to"
        r"|retrained as|qualified as) (.+)",
        rf"(?:be|became|become) (?:an?|the) ((?:\S+ ){{0,2}}{words.OCCUPATION})$",
        rf"(?:be |went |gone )?({words.OUT_OF_WORK})$",
    ],
    "diet": [rf"{_BECOMES}({words.DIET}\b.*)"],
    "marital status": [
        rf"{_BECOMES}({words.MARITAL_STATUS}\b.*)",
        r"(?:have an? (?=boyfriend|girlfriend)|be (?=in a relationship|seeing someone))(.+)",
    ],
    "partner": [r"(?:be |started )(?:dating|going out with) (.+)"],
    "manager": [r"(?:be )?report(?:s|ing)? to (.+)"],
    "allergy": [
        r"(?:be )?(?:allergic|intolerant) to (.+)",
        r"have (?:an? )?(?:allerg(?:y|ies)|intolerance) to (.+)",
        r"(?:have|be) (?:an? )?(.+?) (?:allerg(?:y|ies)|intoleran\w+)",
    ],
    "dislike": [
        r"(?:hates?|dislikes?|detests?|loathes?|despises?|(?:be|got|grown) (?:sick|tired|bored) of|"
        r"(?:gone|went) off|lost interest in) (.+)"
    ],
    "like": [
        r"(?:(?:come|grown|started) to )?(?:lov(?:e|es|ing)|lik(?:e|es|ing)|enjoy(?:s|ing)?|adores?|stand"
        r"|bear|care for|be (?:into|fond of|keen on|obsessed with|an? (?:\w+ )?fan of)) (.+)",
        r"be an? (?:big |huge |massive )?(.+) (?:fan|lover)",
    ],
    "drive": [r"(?:be )?driv(?:e|es|ing) (?:an?|the|my) (.+)"],
    "weight": [r"weighs? (.+)"],
    "pay": [r"(?:be )?(?:earn|mak)(?:e|s|es|ing)? (\D{0,12}\d.*)"],
    "bank": [r"banks? (?:with|at) (.+)"],
    "major": [r"(?:be )?(?:major(?:s|ing)? in|study(?:ing)?(?= .* at (?:uni|college))) (.+)"],
    "have": [r"(?:have(?: got)?|owns?) (.+)"],
    "use": [r"(?:decided|settled|agreed|chose|picked|opted)(?: to use| to go with| on| for)? (.+)"],
}
FRAMES = [(attribute, re.compile(pattern)) for attribute, patterns in _FRAMES.items() for pattern in patterns]
SEVERAL_AT_ONCE = {"allergy", "dislike", "like", "have", "use"}
HOMES = {"home", "flat", "apartment", "house", "place"}
SYNONYMS = {
    "boss": "manager",
    "supervisor": "manager",
    "mum": "mother",
    "mom": "mother",
    "dad": "father",
    "gp": "doctor",
}
SYNONYMS |= {"mobile": "phone", "cell": "phone", "job": "occupation", "profession": "occupation", "salary": "pay"}
IDLE_WORDS = {"new", "current", "old", "own", "little", "actual", "correct", "monthly", "s"}
THING_OF_PERSON = r"food|appointment|bill|fee|budget|meeting|name|number|sitter|walker|dinner|car|time"
