"""Who people are, and what they may do: accounts, sessions, tokens, members and share links."""
