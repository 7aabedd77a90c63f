"""What the tools share: command lines, settings, data, models, labels and output."""
