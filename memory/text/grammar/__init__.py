"""English clauses, and what each claims. The graph and forgetting read with it."""
