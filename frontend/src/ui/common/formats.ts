const NAMES = new Map([
  ["onnx", "ONNX"],
  ["tensorflow", "TensorFlow"],
  ["mindspore", "MindSpore"],
  ["mindir", "MindIR"],
  ["tosa", "TOSA"],
  ["table", "Layer table"],
  ["tflite", "TFLite"],
  ["pt2", "PyTorch"],
  ["keras", "Keras"],
]);

export const formatName = (format: string): string => NAMES.get(format) ?? format;
