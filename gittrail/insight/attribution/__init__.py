"""Ties lines, files and commits to Ops.

`git blame` gives each line's *origin*: the commit that last changed it. `lookup.py` finds the Ops that may
have written the line, and `matching/` compares their fingerprints with that commit's version of the file. An
Op is *due* in the first commit that changed the file after it, and needs less proof there than *out of turn*.
`attributor.py` joins these steps, and falls back on `commit_links.py` where content says nothing. `why.py`,
`shares.py` and `require_ops.py` ask the questions.
"""
