"""For tests that stand in for a stage by editing what it stored."""

import json

from curate.files import hash_file
from curate.store.checksums import seal


def reseal(folder):
    """Renew the checksums of the manifest and the evidence, so that an edit is no damage."""
    for path in [folder / "manifest.json", *folder.glob("evidence/**/meta.json")]:
        fields = json.loads(path.read_bytes())
        if "files" in fields:
            fields["files"] = {name: hash_file(path.with_name(name)) for name in fields["files"]}
        path.write_bytes(seal(json.dumps(fields)))
