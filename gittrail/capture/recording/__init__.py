"""Answers hooks, and writes the turns that the fold finds as Ops. Start with `hook.py`."""
