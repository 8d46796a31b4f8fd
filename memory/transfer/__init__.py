"""Import and export. `jobs` runs an import, `reading` turns a file into records, and `loading` stores them."""
