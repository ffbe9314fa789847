"""Exporting a curated folder, publishing it to the Hugging Face Hub, and rebuilding what was published.

Only `connection`, `repository` and `upload` load the Hub's client.
"""
