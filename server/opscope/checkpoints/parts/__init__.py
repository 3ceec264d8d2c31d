"""What families are composed of. Each part takes the builder `b`, and writes into its current scope."""
