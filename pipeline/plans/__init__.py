"""From a recipe and its corpus to the tasks of an experiment."""
