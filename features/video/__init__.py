"""Finding faces, cutting out mouths, and describing their shape and motion."""
