"""What can be wrong with an image, and how the audit finds it without a neural network."""
