"""Finding the words of a text in a recording that may say more or less than the text."""
