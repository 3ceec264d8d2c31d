"""StableHLO's operators, with those of MHLO and CHLO, which have the same names."""
