"""The few operators that graphs derived from a configuration need beside ONNX's."""

DOMAIN = "opscope"
