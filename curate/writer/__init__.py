"""The one way from a ledger and its pictures to a validated folder, for builds and edits alike."""
