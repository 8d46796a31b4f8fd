"""Who is acting: accounts, keys, links, and the tenant's agents and end users."""
