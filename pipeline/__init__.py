"""Recipes, their stages and the cache."""
