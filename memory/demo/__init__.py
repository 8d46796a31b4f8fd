"""For trying Recallery out: a sample history, and scoring your own questions."""
