"""Kernels that every exported file carries: arithmetic, names and saves."""
