"""Files made from a model: figures, a page that needs no server, layer tables and the graph JSON."""
