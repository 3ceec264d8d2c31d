"""What several formats share, such as a syntax that one embeds in another."""
