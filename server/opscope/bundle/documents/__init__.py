"""The public JSON documents, and the types that their schemas are made from."""
