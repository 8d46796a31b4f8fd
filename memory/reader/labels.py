"""What the networks can answer, in the order of their outputs."""

# What a token is part of: a statement worth keeping, or words that are left out for a reason.
BEGINS, CONTINUES = 0, 1
REASONS = "talk request pasted quoted draft roleplay guest context foreign".split()
USES = ["begins", "continues", *REASONS]
OTHERS_WORDS = "pasted quoted draft roleplay guest context".split()

SORTS = "fact instruction state event plan task amount".split()
CATEGORIES = "identity health people work preferences activities possessions instructions".split()
RELATIONS = "new repeats enriches ends".split()
