"""Pure functions on text. Nothing here touches the database or a model."""
