"""How likely each label is to be wrong, from the audit's second opinions and from radiologists' readings."""
