"""Runs the GPU kernels in warps of 32, with no GPU, for counts.py."""
