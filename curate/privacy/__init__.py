"""The one gate. Whatever is made to leave a curated folder passes it, and only what it lists gets through.

- `is_own(dataset)`: whether the data is the user's own. A built-in corpus passes unchanged.
- `gated(dataset)`: the dataset as a card or a report may show it. Its `images(ids)` are painted, and lack
  the films that are withheld. Its rows, ledger and evidence have capped ages, and numbers in place of the
  attribute values that are not listed. Its IDs are the local ones, which may not be shown if it is `own`.
- `local_ids(folder, ids)`: a column of IDs, with the pseudonyms among them turned back.
"""

from curate.privacy.licences import binding_licence
from curate.privacy.origin import is_own
from curate.privacy.pseudonyms import local_ids, private_folder
from curate.privacy.view import Gated, gated

__all__ = ["Gated", "binding_licence", "gated", "is_own", "local_ids", "private_folder"]
