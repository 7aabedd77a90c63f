"""Re-estimation: accumulate, sum, update."""
