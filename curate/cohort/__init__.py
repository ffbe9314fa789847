"""Which rows belong in a dataset, and in which split."""
