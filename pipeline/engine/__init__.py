"""Tasks, their cache, and the workers that run them. It knows nothing of speech."""

# The folder in OUT that holds the cache, the locks and the logs.
HOME = ".avfuse"
