"""From a spectrum to a trajectory: the free, pinned and stochastic flows, and the hierarchy."""
