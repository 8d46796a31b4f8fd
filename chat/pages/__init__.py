"""The web chat. It works without JavaScript, which adds streaming and spares the reload."""
