"""From a spectrum and a seed to measurements: simulations and their replicas."""
