"""Tools for developing Opscope."""
