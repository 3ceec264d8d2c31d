"""The decoders and builders that formats share."""
