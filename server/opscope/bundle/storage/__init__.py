"""The bundle's SQLite file: a model's nodes, edges and trees as packed columns."""
