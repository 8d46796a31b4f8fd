"""Messages that are about memory itself: remember, forget, and "what do you know?"."""
