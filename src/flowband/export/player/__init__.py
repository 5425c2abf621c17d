"""A skill model's player as kernels, around those of `flowband.tailoring`."""
