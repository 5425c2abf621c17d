"""Models to HTTP."""
