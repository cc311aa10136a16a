"""The Python API. It calls the same functions as the command line."""
