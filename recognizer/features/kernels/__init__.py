"""The compiled parts of front ends. Import them inside functions, since they load numba."""
