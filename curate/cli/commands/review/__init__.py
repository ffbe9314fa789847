"""`curate review serve|export|import|summary|apply`."""

from curate.cli.declaring import group

group(
    "review",
    'serve curated/chestxray14 --reader "Reader A"',
    "Have radiologists check a sample of the labels, and apply their corrections.",
)
