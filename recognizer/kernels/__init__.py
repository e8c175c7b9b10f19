"""What every compiled kernel shares: how it is compiled and cached, and SIMD lanes."""
