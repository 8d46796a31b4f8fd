"""A reader for each kind of file. `objects.py` chooses among those for JSON, and `transfer/reading.py` the rest."""
