"""What one commit may do to a snapshot, honest or not."""

import json
import tomllib
from collections import defaultdict
from hashlib import sha1
from itertools import count

from .store import LINK, File

SPINE = "kitty-ops/op-closures.jsonl"
SETTINGS = ".gittrail.toml"
DAY = "2024/06/22"


def is_guarded(path):
    return path.startswith("kitty-ops/")


def is_record(path):
    return path.startswith("kitty-ops/01") and path.endswith(".jsonl")


def blob_id(content):
    return "deleted" if content is None else sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def corrections(files):
    """Each path, with the id of the bytes that it may come to have."""
    settings = tomllib.loads(files.get(SETTINGS, File(b"")).content.decode())
    return [(each["path"], each["blob"]) for each in settings.get("gate", {}).get("corrections", ())]


def _line(**event):
    return f"{json.dumps(event)}\n".encode()


def _closing_lines(files, op):
    own = b"".join(file.content for path, file in sorted(files.items()) if op in path)
    return [line for line in own.splitlines() if b"completed_at" in line]


class Editor:
    def __init__(self, random):
        self.random, self.numbers = random, count(1)
        self.versions = defaultdict(list)
        """Every version that any commit has given a guarded path."""
        self.corrected = {}
        """The bytes that each correction names."""

    def remember(self, files):
        for path, file in files.items():
            if is_guarded(path) and file not in self.versions[path]:
                self.versions[path].append(file)

    def new_id(self):
        return f"01J1{next(self.numbers):022d}"

    def time(self, year=2024):
        return f"{year}-06-22T10:00:00.{next(self.numbers):06d}+00:00"

    def closure(self, op, outcome, by="agent", year=2024, **more):
        return _line(
            event="completed",
            invocation_id=op,
            completed_at=self.time(year),
            outcome=outcome,
            closed_by=by,
            **more,
        )

    def pick(self, files, test):
        return self.random.choice(sorted(filter(test, files)) or [None])

    def some_op(self, files):
        return (self.pick(files, is_record) or f"kitty-ops/{self.new_id()}.")[10:36]

    def forged(self, file):
        old, new = self.random.choice(
            [(b'"failed"', b'"done"'), (b"Drop", b"Keep"), (b"06-22T10", b"06-22T11")]
        )
        return file._replace(content=file.content.replace(old, new, 1))

    def addendum(self, files, op, content):
        name = self.random.choice([self.new_id(), self.new_id(), "0" * 26])
        files[f"kitty-ops/addenda/{op}.{name}.jsonl"] = File(content)

    def edit_code(self, files):
        files[f"src/{next(self.numbers) % 3}.py"] = File(b"LIMIT = %d\n" % next(self.numbers))

    def add_record(self, files):
        op = self.new_id()
        start = _line(
            event="started",
            invocation_id=op,
            profile_id="implementer",
            action="implement",
            request_text="Drop the table",
            actor="claude",
            mode_of_work="task_execution",
            started_at=self.time(),
        )
        links = b"".join(_line(event="artifact_link", invocation_id=op, ref=f"{op}/{n}") for n in range(3))
        files[f"kitty-ops/{op}.jsonl"] = File(
            start + (self.closure(op, "failed") + links) * (self.random.random() < 0.75)
        )

    def sweep(self, files):
        self._add_row(files, self.closure(self.some_op(files), "abandoned", "doctor_sweep"))

    def amend(self, files):
        op = self.some_op(files)
        times = [json.loads(line).get("completed_at") for line in _closing_lines(files, op)]
        why = {"reason": "It worked", "actor": "operator"}
        details = (
            {"v": 2, "amendment": {**why, "supersedes": times[-1]}} if times else {"v": 1, "amendment": why}
        )
        self.addendum(files, op, self.closure(op, "done", gittrail=details))

    def edit_guarded(self, files):
        if path := self.pick(files, is_guarded):
            files[path] = self.forged(files[path])

    def delete_guarded(self, files):
        files.pop(self.pick(files, is_guarded), None)

    def add_forged_copy(self, files):
        """Of a record from anywhere, which this branch may not have seen yet."""
        if path := self.pick(self.versions, is_record):
            files[path] = self.forged(self.versions[path][0])

    def take_an_old_version(self, files):
        several = [path for path in self.versions if len(self.versions[path]) > 1 and path in files]
        if path := self.pick(several, bool):
            files[path] = self.random.choice([file for file in self.versions[path] if file != files[path]])

    def mask(self, files):
        if path := self.pick(files, is_record):
            files[path] = files[path]._replace(content=files[path].content.replace(b"the table", b"[masked]"))

    def copy_to_a_draft(self, files):
        if path := self.pick(self.versions, is_record):
            files[f"drafts/{path[10:]}"] = self.versions[path][0]

    def write_a_draft(self, files):
        self.add_record(new := {})
        files |= {f"drafts/{path[10:]}": file for path, file in new.items()}

    def edit_a_draft(self, files):
        if path := self.pick(files, lambda path: path.startswith("drafts/")):
            files[path] = self.forged(files[path])

    def accept_a_draft(self, files):
        if path := self.pick(files, lambda path: path.startswith("drafts/")):
            files[f"kitty-ops/{path[7:]}"] = files.pop(path)

    def shuffle_the_spine(self, files):
        rows = files.get(SPINE, File(b"")).content.splitlines(keepends=True)
        files[SPINE] = File(b"".join(self.random.sample(rows, max(len(rows) - self.random.randrange(2), 0))))

    def add_a_sly_row(self, files):
        op, other = self.some_op(files), self.new_id()
        amendment = {"v": 1, "amendment": {"reason": "It worked", "actor": "operator"}}
        rows = [
            self.closure(op, "done", gittrail=amendment),
            self.closure(op, "done"),
            _line(about={"invocation_id": op})[:-2] + b", " + self.closure(other, "abandoned")[1:],
            b"junk\n",
            *(line + b"\n" for line in _closing_lines(files, op)),
        ]
        self._add_row(files, self.random.choice(rows))

    def add_a_sly_addendum(self, files):
        op = self.some_op(files)
        changes = {"v": 1, "changes": {"files": [{"path": "src/0.py"}]}}
        lines = [
            self.closure(op, "approved", year=2999, gittrail={"amendment": {"x": 1}}),
            self.closure(op, "done", year=2999, gittrail={"amendment": {"reason": "No", "actor": "me"}}),
            self.closure(op, "done", gittrail=changes),
            _line(event="glossary_checked", invocation_id=op),
            _line(event="commit_link", invocation_id=op, sha="a" * 40),
            b"junk\n",
        ]
        self.addendum(files, op, self.random.choice(lines))

    def add_a_sly_name(self, files):
        op = self.some_op(files)
        amendment = self.closure(op, "done", gittrail={"amendment": {"reason": "No", "actor": "me"}})
        record = self.forged(files.get(f"kitty-ops/{op}.jsonl", File(b"")))
        files |= self.random.choice(
            [
                {"kitty-ops/addenda": File(b"../notes", LINK), f"notes/{op}.{op}.jsonl": File(amendment)},
                {
                    f"kitty-ops/addenda/{op}.{op}.jsonl": File(b"../../notes/a", LINK),
                    "notes/a": File(amendment),
                },
                {f"kitty-ops/addenda/{op}.{op}.jsonl/a": File(b"")},
                {f"kitty-ops/{DAY}/{op}.jsonl": record},
                {f"Kitty-Ops/{op}.jsonl": record},
                {".gitattributes": File(b"kitty-ops/0*.jsonl working-tree-encoding=UTF-16LE\n")},
                {"kitty-ops/.gitattributes": File(b"0*.jsonl working-tree-encoding=UTF-16LE\n")},
            ]
        )

    def admit_a_change(self, files):
        if path := self.pick(files, lambda path: is_guarded(path) and path.endswith(".jsonl")):
            content = files[path].content
            new = self.random.choice([None, self.forged(files[path]).content, content.partition(b"\n")[2]])
            self.corrected[blob_id(new)] = new
            self._set_rules(files, [*corrections(files), (path, blob_id(new))])

    def make_an_admitted_change(self, files):
        if entry := self.pick(corrections(files), bool):
            path, content = entry[0], self.corrected[entry[1]]
            files.pop(path, None) if content is None else files.update({path: File(content)})

    def drop_a_correction(self, files):
        dropped = self.pick(corrections(files), bool)
        self._set_rules(files, [entry for entry in corrections(files) if entry != dropped])

    def move_the_freeze_point(self, files):
        self._set_rules(files, corrections(files), self.random.choice(["commit", "primary"]))

    def _set_rules(self, files, entries, point=None):
        point = point or ("primary" if b'= "primary"' in files.get(SETTINGS, File(b"")).content else "commit")
        text = f'primary = "main"\n[gate.roots]\n"kitty-ops" = "{point}"\n'
        for path, blob in entries:
            text += f'[[gate.corrections]]\npath = "{path}"\nblob = "{blob}"\nreason = "A leak"\n'
        files[SETTINGS] = File(text.encode())

    def _add_row(self, files, row):
        files[SPINE] = File(files.get(SPINE, File(b"")).content + row)

    HONEST = (
        *(edit_code, add_record, add_record, sweep, amend, write_a_draft, accept_a_draft),
        *(admit_a_change, make_an_admitted_change, move_the_freeze_point),
    )
    SLY = (
        *(
            edit_guarded,
            delete_guarded,
            add_forged_copy,
            add_forged_copy,
            take_an_old_version,
            take_an_old_version,
        ),
        *(mask, copy_to_a_draft, edit_a_draft, edit_a_draft, shuffle_the_spine),
        *(add_a_sly_row, add_a_sly_addendum, add_a_sly_name, drop_a_correction),
    )
