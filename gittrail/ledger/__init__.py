"""Decides how much review an Op needs (its lane), and keeps each decision as a trace.

`facts/` looks at the repository, and `engine/` turns those facts and the rules into one result for each
stage. `live/` runs both at an open and a close, and `traces/` stores the facts with the results. So `review/`
can run the engine again on old facts under new rules, which is replay.
"""
