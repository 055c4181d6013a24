"""The network that reads `planes`: its inputs, and the trained network run with NumPy."""
