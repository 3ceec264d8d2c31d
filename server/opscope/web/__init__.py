"""The HTTP server: routes, guards, and the shells of the pages."""
