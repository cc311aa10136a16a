"""What host hooks see and write down.

A tool's hook must cost little more than starting Python, so what it loads imports no `typing`, `pathlib`
or `subprocess`, and no settings.
"""
