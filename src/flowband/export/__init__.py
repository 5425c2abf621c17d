"""Models to source files in other languages."""
