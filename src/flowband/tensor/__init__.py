"""CP decomposition over observed cells."""
