"""The core's errors are written for programmers. This says them for the person who is looking at a page."""

import re

from agents.errors import ProviderError, RecalleryError

UNEXPLAINED = "That could not be done. If it happens again, tell whoever runs this service."
MODEL_FAILED = "The model behind the assistant did not answer properly. Try again in a while."

# Ids, the names of fields and settings, code, and the API's own terms.
TECHNICAL = re.compile(
    r"[0-9a-f]{8}-[0-9a-f]{4}|\baccount:\d|[`{}]|\b\w+_\w+|(?<!\w)--\w|\b(?:GET|POST|API|URL|NUL|IANA|ISO)\b"
    r"|\b(?i:ids?|scopes?|tenants?|agents?|sessions?|excerpts?|metadata|superseded?|semantic|episodic|procedural"
    r"|endpoints?|surrogate|strings?|objects?|shell|caller|(?:this|that|admin) key|memory #?\d+)\b"
)
FIELD = re.compile(r"^[a-z_][\w.]*: ")
UNDER_OPTIONS = "under Options, and import it again"
ODD_RECORD = "It is not written in a way that can be read."

# The first pattern that is found in a message decides. The groups of a pattern fill its wording.
REWORDINGS = {
    r"^Memory \S+ already says this": "Another memory already says this.",
    r"^No such memory": "That memory is not here. It may have been forgotten.",
    r"^No such (?:decision|run)": "That change is no longer on record.",
    r"^No such session": "That chat is not here. It may have been forgotten.",
    r"^No such message": "That message is not here. It may have been forgotten.",
    r"^No such import": "That import is not here.",
    r"^No such key": "There is no such key. It may have been revoked.",
    r"^No such agent": "There is no such assistant.",
    r"^No such user": "Nothing is kept about you here any more.",
    r"^No such space": "You are not in a space of that name.",
    r"^This key lacks the erase": "This link does not allow forgetting or erasing.",
    r"^This key lacks the write": "This link only lets you look. It cannot change anything.",
    r"^This key lacks|^A key that is bound": "This link does not allow that.",
    r"bound to another space|beyond one space": "This link opens one space, and that is outside it.",
    r"bound to another agent|^Erasure spans": "This link opens one assistant’s memory, and that is outside it.",
    r"bound to another user": "This link opens only your own memory.",
    r"^Another member put this|^In a space, name": "Only the member who shared this can forget it.",
    r"^This user has paused": "Learning is paused, so nothing new is remembered. Resume it under Your data.",
    r"^May not be blank": "Write something first.",
    r"^May not contain": "It has characters that cannot be stored.",
    r"^Use an IANA name": "Choose a time zone from the list.",
    r"^Must be from 1 to the limit of (\d+)\.": "That is over the limit of {} at once. Select fewer.",
    r"requests a minute. Try again in (\d+)": "That was too much at once. Try again in {} seconds.",
    r"^An excerpt is a message": "The words of a chat cannot be reworded. You can forget them.",
    r"^This memory is \w+ already": "That memory is no longer current.",
    r"^Only an archived memory": "That memory is not in the archive, so there is nothing to restore.",
    r"^This memory is not in doubt": "That question has been answered already.",
    r"^Only a current memory of the same": "That memory cannot be replaced from here.",
    r"^Only a run that has failed": "That is already being tried again, or has worked since.",
    r"^This run has not finished": "Learning is still under way. Try again in a moment.",
    r"^A memory has been changed or repeated": "That memory has changed since. Undo the later change first.",
    r"^Something that this request needed": "Something that this needed was deleted a moment ago. Try again.",
    r"^This id belongs to a message that was forgotten": "That message has been forgotten.",
    r"^This is chosen when a session begins": "Only a new chat can be made incognito.",
    # Imports, and the records that they skip.
    r"^There is nothing to import in this file": "There is nothing to import in this file.",
    r"^The date (.+?) is ambiguous": f"The date {{}} could have the day or the month first. Say which {UNDER_OPTIONS}.",
    r"^Write the date as": "Its date cannot be read. Write it like 2024-05-08.",
    r"encoding is ambiguous.* It may be: (.+)": (
        f"It is unclear how this file’s letters are encoded. Choose how {UNDER_OPTIONS}. It may be: {{}}"
    ),
    r"^This is not text": f"This is not text, or its encoding is unusual. Choose one {UNDER_OPTIONS}.",
    r"^Use a name such as windows": "Choose an encoding from the list.",
    r"holds the data of (.+?) people": f"This file holds the data of {{}} people. Say which is you {UNDER_OPTIONS}.",
    r"^This file has nothing of that owner": "Nobody in this file goes by the name that you gave under Options.",
    r"^This is not JSON: .* at (line \d+)": "This file is damaged or cut off at {}.",
    r"^This is neither valid JSON": "This is neither an export nor a list of facts. A backup cannot be imported here.",
    r"^This table needs a header": "The table’s first row must name its columns: “text”, and for a chat also “role”.",
    r"^This is a manifest": "This only links to your export. Download the ZIP files that it lists, and import those.",
    r"^This import was cancelled": "This import was stopped.",
    r"^Some of the file's agents": "Some of the file’s assistants are not here. What they knew went to this one.",
    r"^The user is not in some": "You are not in some of the file’s spaces. What you had shared there is now private.",
    r"has this id|have the same id|belongs to another message": "It clashes with another entry that is already stored.",
    r"^The entity has no|^A relation needs": "It is incomplete.",
    r"^It is traffic between": "It passed between the assistant and one of its tools.",
    r"^Must be from 0 to 1\.": "Its importance is not a number from 0 to 1.",
    r"^Must be true or false": "It does not say yes or no to being pinned.",
    r"^Must be one of: semantic": "It is of a kind that is not known here.",
    r"^Must be |^Numbers must|^Only a message with|must be a string|levels of JSON|too many fields": ODD_RECORD,
}


def in_plain_words(message: str) -> str:
    """For an error's text, whether it was just raised or has been stored. Whatever is still technical is withheld."""
    message = FIELD.sub("", message)
    for pattern, wording in REWORDINGS.items():
        if found := re.search(pattern, message):
            return wording.format(*found.groups())
    return UNEXPLAINED if TECHNICAL.search(message) else message


def explain(error: RecalleryError) -> str:
    return MODEL_FAILED if isinstance(error, ProviderError) else in_plain_words(str(error))
