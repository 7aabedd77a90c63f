"""Training a system, scoring and searching with it, and storing it. It knows nothing of recipes or tasks."""
