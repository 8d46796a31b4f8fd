"""Every change made here goes through the same functions as the API's."""

from memory.admin import content, decisions, owners, receipts, records, runs, spaces

__all__ = ["content", "decisions", "owners", "receipts", "records", "runs", "spaces"]
