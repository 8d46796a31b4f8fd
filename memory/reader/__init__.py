"""The built-in reader: two small trained networks, and no database. training/README.md says how they are made.

The tagger finds the statements in a message (`statements`). The judge says how one stands to another (`relations`).
"""
