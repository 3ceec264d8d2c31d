"""The page's questions about a bundle: scopes, details, search and trace."""
