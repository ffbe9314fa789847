"""Changing or pooling finished datasets, from their own folders alone."""
