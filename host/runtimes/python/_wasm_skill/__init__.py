"""Makes a pre-initialised CPython for WASI behave like the `python3` command."""
