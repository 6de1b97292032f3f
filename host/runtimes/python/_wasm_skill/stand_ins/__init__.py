"""Modules that take the place of ones that cannot work in the sandbox. `stdlib.py` gives them their public names."""
