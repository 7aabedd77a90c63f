"""The training and test sides of a split, as steps read them."""
