"""The one implementation of the rules, compiled with Numba. Not part of the public interface.

Kernels check no bounds: whatever reaches them from Python must have been validated.
"""
