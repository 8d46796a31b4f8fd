"""Sessions and their messages. Storing one only queues the learning from it."""
