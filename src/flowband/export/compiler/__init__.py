"""From Python to three languages: kernels are lowered, numpy code is traced, both are printed."""
