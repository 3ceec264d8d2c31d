"""TFLite, also called LiteRT."""

from opscope.readers.source import Reader
from opscope.readers.tflite import model

READERS = (Reader("TFLite", model.recognises, model.read),)
