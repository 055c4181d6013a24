"""All that touches Numba's or llvmlite's internals. A new version of either is checked here.

Other packages take what they need from `skipbo_env.kernels.jit` and `skipbo_env.kernels.vectors`.
"""
