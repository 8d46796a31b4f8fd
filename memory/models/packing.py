"""What ranking needs to know of a memory, packed by the database into one byte string.

A thousand packed rows cost about as much to read as thirty ordinary ones. Changing the layout takes a migration.
"""

# Each column's name, its NumPy type, and the SQL that writes it.
LAYOUT = [
    ("session", ">i8", "int8send(coalesce(session_id, -id))"),  # a memory with no session is its own
    ("position", ">i4", "int4send(coalesce(position, 0))"),
    ("traits", ">i2", "int2send(traits)"),
    ("length", ">i4", "int4send(length)"),
    ("occurred", ">i8", "timestamptz_send(occurred_at)"),
    ("importance", ">f8", "float8send(importance)"),
    ("accesses", ">i4", "int4send(access_count)"),
    ("fingerprint", ">i8", "int8send(fingerprint)"),
    ("replaced_by", ">i8", "int8send(coalesce(replaced_by_id, 0))"),
    ("is_excerpt", "?", "boolsend(kind = 'excerpt')"),
    ("outdated", "?", "boolsend(outdated)"),
    ("has_speaker", "?", "boolsend(speaker <> '')"),
    ("id", ">i8", "int8send(id)"),
]
PACKING_SQL = " || ".join(sql for _, _, sql in LAYOUT)
