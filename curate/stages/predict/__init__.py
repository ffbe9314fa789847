"""A saved model on a dataset or a folder of images, to a table of probabilities."""
