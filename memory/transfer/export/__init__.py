"""Everything about a user as a file, and that file back into Recallery."""
