"""The data from which the built-in reader is to be trained."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # as config/settings.py does for the product
