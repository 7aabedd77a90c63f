"""Fitting clean Gaussians to the noise and the channel of one recording, by vector Taylor series."""
