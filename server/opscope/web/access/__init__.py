"""Who may enter, and who may use each route."""
