"""What kernels are written with, and how their machine code is made, stored and loaded."""
