# Part of every bundle's name. Raise it when the same file would give a different bundle.
BUILDER_VERSION = 4
