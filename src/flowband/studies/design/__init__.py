"""Planning a playtest: which settings, for whom, in what order, and how many players."""
