"""Bytes in, a Model out. Each format has a module here, which is imported when it is first needed."""

from opscope.loading.detect import preload
from opscope.loading.folders import find_models
from opscope.loading.intake import named_files, read

__all__ = ["find_models", "named_files", "preload", "read"]
