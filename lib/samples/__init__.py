"""From data to numbers: ridge fits, leave-one-out, estimates and the monitor."""
