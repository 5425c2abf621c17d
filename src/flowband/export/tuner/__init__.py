"""A causal model's tuner as kernels, around arithmetic traced from `flowband.tuning`."""
