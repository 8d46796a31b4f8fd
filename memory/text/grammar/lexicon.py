"""Classes of English words, as regular expressions over normalised text."""

import re

from memory.text.english import BASE_FORMS, MONTHS, WEEKDAYS


def any_of(words: str) -> str:
    """Alternatives separated by commas."""
    return "(?:" + "|".join(word.strip() for word in re.split(r",\s", words)) + ")"


CONTRACTIONS = [
    (re.compile(pattern), full)
    for pattern, full in [
        (r"\b(can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|have|has|had|would|could|should)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"'ve\b|(?<=\bi)ve\b", " have"),
        (r"'re\b", " are"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"'s(?= (?:been|got|moved|gone|changed|left|quit|stopped|started|switched)\b)", " has"),
        (r"\b(it|that|he|she|there|what|here|name|number|address|birthday|email)'s\b", r"\1 is"),
        (r"'s(?= (?:a|an|the|at|on|in|now|not|no|called|up|down|\d))\b", " is"),
        (r"\bany (more|longer)\b", "anymore"),
        *((rf"\b{month[:3]}\b\.?(?= \d)|(?<=\d ){month[:3]}\b", month) for month in MONTHS),
        (r"\bkids\b", "children"),
        (r"\bgonna\b", "going to"),
        (r"\bfav(?:ou?rite|e)?\b", "favourite"),
    ]
]

# Words that open a remark and add nothing to it.
LEAD_IN = any_of(
    r"""actually, also, and, anyway, but, so, well, oh, ah, ok, okay, yeah, yes, yep, yup, hey, hi, hello, wow, ugh,
    sorry, btw, by the way, fyi, ps, plus, honestly, frankly, basically, sadly, unfortunately, luckily, thankfully,
    thanks(?! to| for), lol, haha,
    (?:quick |small |little )?(?:correction|update|note|reminder|heads.up)(?=[:,!]| [-–—]| i\b), \w+ news,
    believe it or not, guess what, scratch that, change of plans?, turns out, it turns out, for the record,
    for context, for what it'?s worth, just so you know, as you know, just to be clear,
    in case it (?:matters|helps), (?:as|like) i (?:said|mentioned|told you)(?: before| earlier)?, again,
    remember(?: that)?, note that, keep in mind(?: that)?, did i mention(?: that)?,
    i (?:forgot to|should) (?:say|mention)(?: that)?, just a reminder(?: that)?, no(?=[,!])"""
)
ADVERB = any_of(
    """now, just, still, really, also, finally, recently, currently, actually, already, officially, absolutely,
    totally, completely, definitely, usually, mostly, mainly, always, often, only, even, both, all, normally,
    generally, since, (?!(?:fami|app|supp|rep|re|f|ita|ju|bul|al|on|si|emi|kel)ly\\b)[a-z]{3,}ly(?= [a-z]+ed\\b),
    very, so, quite, pretty, super, kinda, kind of, sort of, truly, severely, fully, strictly, typically,
    permanently"""
)
AUXILIARY = any_of("am, is, are, was, were, have, has, had, do, does, did, can, will, would, could, should, must")
PREPOSITION = any_of(
    "in, at, on, to, for, with, from, of, by, as, since, near, about, after, before, until, called, named, every"
)
PAST_FORMS = set(BASE_FORMS) - {"children", "men", "women", "feet", "teeth", "mice", "wives", "goes"}
PAST_VERB = rf"(?:[a-z]+[^e\W]ed|{'|'.join(sorted(PAST_FORMS))}|was|were|had|did|quit|put|hurt|cut|read|set|split)"

# People and animals of whom one may have several, and whom one describes in many ways.
COMPANION = any_of(
    """sister, brother, sibling, son, daughter, kid, child, children, baby, twin, mum, mom, mother, dad, father,
    parent, grand\\w+, granny, nan, aunt, uncle, cousin, niece, nephew, friend, colleague, co-?worker, neighbou?r,
    flatmate, roommate, client, student, eldest, youngest, oldest, \\w+-in-law, family, dog, cat, puppy, kitten,
    pet, horse, rabbit, lad, lass, boy, girl, sis, bro, toddler, nana, mam, mate"""
)
# People of whom one has one at a time.
ROLE = any_of(
    """wife, husband, partner, spouse, girlfriend, boyfriend, fianc[eé]+, manager, boss, supervisor, lead, mentor,
    advis[eo]r, doctor, gp, dentist, therapist, physio, vet, landlord, landlady, accountant, lawyer, coach, trainer,
    teacher, tutor, gf, bf, hubby, missus, other half"""
)
PERSON = f"(?:{COMPANION}|{ROLE})s?"
# Things that have one value at a time, whatever it looks like.
ONE_VALUED = any_of(
    """favourite, preferred, main, primary, current, default, go-to, usual, name, surname, nickname, number,
    address, email, handle, username, pronouns, title, role, job, major, goal, target, budget, deadline, zone,
    timezone, size, bank, provider, employer, city"""
)
MARITAL_STATUS = any_of("single, married, engaged, divorced, widowed, separated")
DIET = any_of("vegan, vegetarian, veggie, pescatarian, pescetarian, omnivore, carnivore")
OUT_OF_WORK = any_of("retired, unemployed, freelanc\\w+, self-employed, between jobs")
OCCUPATION = any_of(
    """nurse, doctor, teacher, engineer, developer, dev, programmer, designer, manager, analyst, accountant, lawyer,
    chef, \\w+ologist, scientist, dentist, pharmacist, therapist, journalist, receptionist, \\w+ician, consultant,
    assistant, architect, director, officer, plumber, carpenter, mechanic, barista, waiter, waitress, cashier,
    intern, student, professor, lecturer, researcher, librarian, paramedic, midwife, pilot, editor, lead,
    supervisor, surgeon, vet, clerk"""
)
COLOUR = any_of("red, green, blue, black, white, grey, gray, silver, yellow, orange, purple, pink, brown, blonde?")
DAY = rf"(?:{'|'.join(WEEKDAYS)}|mon|tues?|wed|thurs?|fri|weekday|weekend)s?"
MONTH = f"(?:{'|'.join(MONTHS)})"
NUMBER = any_of(
    """one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, fifteen, twenty, thirty, forty,
    fifty, hundred, once, twice, noon, midnight"""
)

CHANGED = re.compile(
    r"\b"
    + any_of(
        r"""now, nowadays, these days, anymore, no longer, instead, new, actually, correction, update[ds]?,
        from now on, going forward, as of, scratch that, change[ds]?, switch(?:ed|ing)?, swapped, moved, pushed,
        postponed, delayed, rescheduled, brought forward, bumped, raised, lowered, increased, decreased, reduced,
        dropped, cut, upped, extended, shifted, renamed, upgraded, downgraded, replaced, promoted, transferred,
        migrated, took over, taken over, became, (?:went|gone|go|is|am|are) (?:up|down), (?:up|down) to(?= \W?\d),
        from here on, no more, final, revised, typo, oops, had to (?:bump|raise|lower|cut|move|push|drop), i meant,
        make that, turns out, after all, lately, again"""
    )
    + r"\b"
)
ADDED = re.compile(r"\b(also|too$|as well|another|second|additional|on the side|in addition|on top of|extra)\b")
ENDING = any_of(
    """stopped, quit, gave up(?: on)?, given up(?: on)?, sold, got(?:ten)? rid of, gave away, given away,
    cancell?ed, dropped out of, dropped, ditched, left, resigned from, retired from, cut out, came off, come off,
    went off, gone off, off, done with, finished with, broke up with, broken up with, split up with, split from,
    divorced, rehomed, scrapped, closed, deleted, uninstalled, unsubscribed from, paid off, recovered from, outgrew,
    outgrown, grew out of, grown out of, moved out of, moved away from, laid off from, fired from, let go from,
    returned, donated, abandoned, ended, totall?ed, lost, finished, graduated from, kicked, packed in,
    stepped down (?:as|from), pulled out of, called off, shut down, over"""
)
# Said of the thing that has ended: "my cat died".
ENDED = any_of(
    """died, passed away, passed, stolen, ended, expired, cancell?ed, called off, closed(?: down)?, shut down, sold,
    gone, healed, cured, cleared(?: up)?, (?:came|come) (?:off|out), removed, taken (?:off|out), paid off, done,
    behind me, no more, history, retired, dead, over, finished, scrapped, written off, put down, put to sleep,
    broke up, split up, fell through"""
)

HEALTH = re.compile(
    r"\b(allerg|anaphyla|intoleran|diabet|asthma|epilep|co?eliac|pregnan|diagnos|medicat|prescri|surgery|disabilit"
    r"|wheelchair|blood (type|pressure)|chronic|migraine|insulin|cancer|colou?r.?blind|deaf|dyslexi|adhd|autis"
    r"|\d+ ?mg\b)"
)
FEELING = re.compile(
    r"\b(?:excited|stoked|thrilled|happy|glad|proud|grateful|thankful|blessed|lucky|determined|inspired|motivated"
    r"|pumped"
    r"|worried|stressed|anxious|nervous|curious|stuck|overwhelmed|wondering|can not wait|looking forward|joy"
    r"|means? (?:a lot|so much))\b"
)
