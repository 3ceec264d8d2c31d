"""MLIR, as text and as StableHLO's portable bytecode. Other formats embed it, so it lies here."""
