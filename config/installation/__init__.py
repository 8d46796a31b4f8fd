"""Opens and checks what an installation consists of: its database and its secret key."""
