"""The work that tasks do. Each step fills a folder from files and settings."""
