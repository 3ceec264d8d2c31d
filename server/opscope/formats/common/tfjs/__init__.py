"""What TensorFlow.js puts around a TensorFlow graph or a Keras configuration."""
