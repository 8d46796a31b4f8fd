"""The data from which the built-in reader is to be trained."""
