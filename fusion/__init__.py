"""From the streams' scores to one score for each state and frame."""
