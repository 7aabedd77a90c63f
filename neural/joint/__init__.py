"""The joint network, which hears and sees all streams at once. Its modules need PyTorch."""
