"""What analysis found for one choice of sizes, in a file beside the bundle."""
