"""What `avfuse import` takes from the files of a system that was trained with HTK."""
