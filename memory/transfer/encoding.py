"""Asks charset-normalizer for a file's encoding, and refuses the file if the answer is in doubt."""

import math
import re
from typing import IO

from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from agents.errors import Invalid

SAMPLE = 1024 * 1024
UNICODE = ["utf_8", "utf_16", "utf_32"]
# What Windows and macOS save as "plain text". Any other can be given as the option.
USUAL = {
    "windows-1252": "Western European",
    "macintosh": "Western European, from a Mac",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
}
ALWAYS_IN_DOUBT = "cp932"  # damaged UTF-8 passes for it too easily
MOST_CHAOS = 0.01  # the library's score for how garbled a reading looks
# Scores closer than this say nothing about which reading is right.
TIED_CHAOS, TIED_COHERENCE = 0.03, 0.15
# The library scores "crème" and "crčme" alike. So the commonest encoding wins unless its reading has one of these,
# which Western text hardly does: a rare character, a run of accented letters, or a usual one in a strange place.
NOT_WESTERN = re.compile(
    r"[^\0-\x7fàáâãäåæçèéêëíîïñóôõöøùúûüßœìòÀÁÂÄÅÆÇÈÉÊÍÎÑÓÖØÚÜ\xa0‘’“”„«»–—…•€£°©®™§¿¡²½×]|[À-ÿ]{3}"
    r"|[ìòù]\w|(?<![ds])ì|\bß|õ(?!e)|œ(?![ui])|ñ(?![aeiouáéíóú])|ø[áí]|(?<![cbu])ê\b"
    r"|£[a-z]|[a-z](?:[À-Ü¿¡‘„•™§]|–[a-z]|—n\b)"
)
CURE = "Save it as UTF-8, or set the option encoding (--encoding in a shell)"
NOT_TEXT = f"This is not text, or its encoding is unusual or changes part of the way through. {CURE}."


def check_encoding(name: str) -> str:
    try:
        "".encode(known := iana_name(name.strip()))
    except (ValueError, LookupError):
        raise Invalid("Use a name such as windows-1250 or macintosh.", field="encoding") from None
    return known


def encoding_of(raw: IO[bytes], chosen: str | None = None) -> str:
    """The codec to read a file with. `chosen` is what it is in if it is not Unicode."""
    # With no threshold, every encoding that fits the bytes is listed, the best first.
    readings = from_bytes(
        _sample(raw),
        steps=16,
        chunk_size=2048,
        threshold=math.inf,
        preemptive_behaviour=False,
        cp_isolation=[*UNICODE, *([chosen] if chosen else USUAL)],
    )
    if not (best := readings.best()):
        raise Invalid(NOT_TEXT)
    # The library may rank a garbled reading of "€900" first, but bytes are not valid UTF-8 by chance.
    if any(reading.encoding == "utf_8" for reading in readings):
        return "utf-8-sig"
    if chosen or best.bom:
        return best.encoding
    if any("cp1252" in one.could_be_from_charset and not NOT_WESTERN.search(str(one)) for one in readings):
        return "cp1252"
    if best.chaos >= MOST_CHAOS:
        raise Invalid(NOT_TEXT)
    tied = [
        reading
        for reading in readings
        if reading.chaos - best.chaos < TIED_CHAOS and best.coherence - reading.coherence <= TIED_COHERENCE
    ]
    if len(tied) > 1 or best.encoding == ALWAYS_IN_DOUBT:
        possible = {encoding for reading in tied for encoding in reading.could_be_from_charset}
        names = ", ".join(f"{name} ({label})" for name, label in USUAL.items() if iana_name(name) in possible)
        raise Invalid(f"This file is not UTF-8, and its encoding is ambiguous. {CURE}. It may be: {names}.")
    return best.encoding


def _sample(raw: IO[bytes]) -> bytearray:
    """The first block that is not ASCII, since a file may be too large to hold."""
    while (sample := bytearray(raw.read(SAMPLE))) and sample.isascii():
        pass
    # Half a character would rule out the right encoding.
    while SAMPLE <= len(sample) < 2 * SAMPLE and sample[-1] > 127 and (more := raw.read(4)):
        sample += more
    return sample
