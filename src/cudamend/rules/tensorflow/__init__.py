"""Rules for custom TensorFlow ops."""
