"""From observations to requests, and to the author of each line. Nothing here writes.

To *fold* is to go through the journal's observations in order, building up state. `sessions.py` does that
first, to find the turns. `checkouts.py` then does it for the files, in these terms:

- A *look* is what `git status` and the files' times showed when a hook ran.
- An *interval* is the time from one look to the next.
- A *window* is a time in which a turn could write, such as a shell call.
- A *claim* says which turns wrote a line. It is *sure* if only one can have, and no person.
- A *touch* is what else a turn did to a file, such as removing lines or renaming it.

A line that an edit tool reports is that turn's. Any other new line goes to the turns whose windows were open
when its file was written. `work.py` turns the claims into an Op's changed files.
"""
