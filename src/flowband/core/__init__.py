"""What both halves share: beliefs, outcome kinds, curves, errors and stored documents."""
