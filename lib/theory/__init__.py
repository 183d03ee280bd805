"""From a spectrum to numbers: the fixed point, the errors and the density."""
