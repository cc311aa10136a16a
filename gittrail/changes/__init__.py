"""What changed in a work tree between two moments, and how those lines are recognised later.

No text of a file is ever stored. These words stand for what is:

- A *mark* (`marks.py`) is a full-size hash of one line. Marks stay in the journal, and `alignment.py` diffs
  two lists of them to find the lines that an Op wrote.
- A *fingerprint* or *print* (`prints.py`) is 16 bits of a hash of a line's words, with their number. Records
  hold these. One says little, so only several in a row identify a line.
- A *run* is consecutive lines that an Op wrote, with the line above and the line below as *neighbours*.
- A *stream* is a file's words without its line breaks, so a run is found after a formatter has rewrapped it.
  A *seed* is a place in the stream where one fingerprint occurs, and from which a match is grown.

`since.py` finds an Op's changes, `fingerprinting.py` makes them fit to store, and `locating.py` finds them in
a later version of the file.
"""
