"""Running a model, always in a process of its own."""
