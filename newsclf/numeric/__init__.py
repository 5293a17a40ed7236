"""The likelihood, its solvers, calibration and metrics: arrays in, arrays out."""
