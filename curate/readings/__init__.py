"""Radiologists' readings, wherever they came from."""
