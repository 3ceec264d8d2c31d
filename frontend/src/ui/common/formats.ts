import { translated } from "./preferences";

const table = translated("Layer table", "层表");
const NAMES = new Map([
  ["onnx", "ONNX"],
  ["tensorflow", "TensorFlow"],
  ["mindspore", "MindSpore"],
  ["mindir", "MindIR"],
  ["tosa", "TOSA"],
  ["tflite", "TFLite"],
  ["pt2", "PyTorch"],
  ["keras", "Keras"],
]);

export const formatName = (format: string): string =>
  format === "table" ? table.value : (NAMES.get(format) ?? format);
