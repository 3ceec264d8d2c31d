"""TFLite, also called LiteRT."""

from opscope.formats.tflite import model
from opscope.parsing.source import Reader

READERS = (Reader("TFLite", model.recognises, model.read),)
