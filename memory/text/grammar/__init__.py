"""English clauses, and what each claims. The built-in rules and summaries read with it."""
