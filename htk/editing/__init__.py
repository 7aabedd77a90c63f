"""The script languages of HHEd (models), HLEd (labels) and HDMan (dictionaries)."""
