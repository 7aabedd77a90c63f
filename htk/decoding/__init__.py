"""What HVite decodes with: networks, stream weights, labels of a path, N-best lists and lattices."""
