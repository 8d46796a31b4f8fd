"""Every change made here goes through the same functions as the API's."""

from memory.admin import content, owners, records, runs, spaces

__all__ = ["content", "owners", "records", "runs", "spaces"]
