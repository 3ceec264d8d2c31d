"""What people store or name: originals, their catalogue, files read in place, and the cache of bundles."""
