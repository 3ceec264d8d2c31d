"""From a path to a model: through folders and archives, to the format that recognises the file."""

from opscope.loading.detect import preload, prepare
from opscope.loading.folders import find_models
from opscope.loading.intake import named_files, read

__all__ = ["find_models", "named_files", "preload", "prepare", "read"]
