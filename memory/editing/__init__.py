"""Direct writes: adding and correcting memories, episodes and procedures. Every surface writes through here."""
