class StartupError(Exception):
    """Recallery cannot start. The message tells the operator what to do, and is shown with no traceback."""
