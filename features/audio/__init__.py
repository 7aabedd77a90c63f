"""Signal processing of sound: cepstra, noise, and changes to a voice."""
