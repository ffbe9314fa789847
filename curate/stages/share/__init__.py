"""Publishing a curated folder to the Hugging Face Hub, and rebuilding one from what was published.

Importing this package does not load the Hub's client; `upload` and `connection` do.
"""

from curate.stages.share.differences import describe_differences
from curate.stages.share.fetching import fetch_manifest

__all__ = ["describe_differences", "fetch_manifest"]
