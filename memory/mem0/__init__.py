"""The HTTP protocol of Mem0's hosted service, so that `mem0.MemoryClient` works unchanged."""
