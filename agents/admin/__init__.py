"""The admin site, and its pages for people, agents and credentials. `AgentsConfig` loads those pages."""
