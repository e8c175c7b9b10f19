"""The pages of sweeps, and "How much data?"."""
