"""What each side of a comparison costs."""
