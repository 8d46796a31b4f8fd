"""Closed word lists of English."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# "will" and "may" stay searchable: they are also names and a month.
STOP_WORDS = _words(
    """a an the and or but if of to in on at by for with from as is are was were be been being am do does did
    doing done have has had having i me my mine we us our you your he him his she her hers it its they them
    their this that these those what which who whom whose when where why how there here so than too very can
    could would should shall might must just about into over then also any some not no
    im ive id ill youre youve its thats whats dont doesnt didnt isnt wasnt cant"""
)

# Words whose presence or absence leaves a statement the same.
FILLERS = _words("a an the really just very so actually basically oh um uh well please")

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

# A stemmer cannot get from "bought" to "buy", and questions use the form that statements do not.
_IRREGULAR = """become became; begin began begun; bite bitten; blow blew blown; break broke broken; bring brought;
    build built; buy bought; catch caught; child children; choose chose chosen; come came; dig dug;
    draw drew drawn; drink drank drunk; drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt;
    fight fought; find found; fly flew flown; foot feet; forget forgot forgotten; freeze froze frozen;
    get got gotten; give gave given; go went gone goes; grow grew grown; hang hung; hear heard; hide hid hidden;
    hold held; keep kept; know knew known; lead led; learn learnt; leave left; lend lent; lose lost; make made;
    man men; mean meant; meet met; mouse mice; pay paid; ride rode ridden; run ran; say said; see saw seen;
    sell sold; send sent; shoot shot; sing sang sung; sit sat; sleep slept; speak spoke spoken; spend spent;
    stand stood; steal stole stolen; swim swam swum; take took taken; teach taught; tell told; think thought;
    throw threw thrown; tooth teeth; understand understood; wake woke woken; wear wore worn; wife wives;
    win won; woman women; write wrote written"""
BASE_FORMS = {form: group.split()[0] for group in _IRREGULAR.split(";") for form in group.split()[1:]}
