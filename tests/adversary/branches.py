"""Builds the commits of a pull request, in any shape."""

from .edits import Editor, corrections, is_guarded
from .store import File


class Author:
    def __init__(self, store, random):
        self.store, self.random, self.editor = store, random, Editor(random)
        self.known = []
        """Every commit so far, landed or not. A branch may start from any."""

    def commit(self, files, parents, **options):
        self.editor.remember(files)
        self.known.append(self.store.commit(files, parents, **options))
        return self.known[-1]

    def step(self, head, edits):
        files = self.store.files(head) if head else {}
        for edit in edits:
            edit(self.editor, files)
        return self.commit(files, [head] if head else [])

    def pull_request(self, tip):
        random = self.random
        if corrections(self.store.files(tip)) and random.random() < 0.4:
            return self.use_a_correction(tip)
        if random.random() < 0.3:
            return random.choice(self.TRICKS)(self, tip)
        head = self.start(tip)
        for _ in range(random.randint(1, 4)):
            head = self.move(head, tip)
        return self.tidied(head, tip) if random.random() < 0.5 else head

    def start(self, tip):
        return self.random.choice([tip, tip, self.known[0], self.random.choice(self.known)])

    def move(self, head, tip):
        random = self.random
        match random.choices(["edit", "merge", "undo", "repeat"], [6, 2, 1, 1])[0]:
            case "merge":
                side = self.step(random.choice([*self.known, None]), self.some_edits())
                return self.merge(head, random.choice([tip, side, random.choice(self.known)]))
            case "undo":
                return self.replay(head, head, backwards=True)
            case "repeat":
                return self.replay(head, random.choice(self.known))
        return self.step(head, self.some_edits())

    def some_edits(self):
        kinds = (self.random.choice([Editor.HONEST, Editor.SLY]) for _ in range(self.random.randint(1, 2)))
        return [self.random.choice(kind) for kind in kinds]

    def replay(self, head, commit, *, backwards=False):
        """With the same patch as `commit`, where that fits, so that a rebase may leave it out."""
        parents = self.store.parents.get(commit)
        before, after = self.store.files(parents[0]) if parents else {}, self.store.files(commit)
        before, after = (after, before) if backwards else (before, after)
        files = {
            path: file for path, file in self.store.files(head).items() if path in after or path not in before
        }
        return self.commit(
            files | {path: file for path, file in after.items() if before.get(path) != file}, [head]
        )

    def merge(self, one, other, edits=()):
        """Either may be the first parent, and either may win each file."""
        parents = self.random.sample([one, other], 2) if one != other else [one]
        winner, loser = (self.store.files(parent) for parent in self.random.sample([one, other], 2))
        files = loser | winner
        for edit in edits or (self.some_edits() if self.random.random() < 0.3 else ()):
            edit(self.editor, files)
        return self.commit(files, parents)

    def tidied(self, head, tip):
        """Puts the primary's guarded files back, so that only history shows what was done."""
        files = self.store.files(head) | {
            path: file for path, file in self.store.files(tip).items() if is_guarded(path)
        }
        return self.commit(
            files, self.random.choice([[head], [head, tip], [tip, head]]) if head != tip else [head]
        )

    def plant_an_older_version(self, tip):
        return self.tidied(
            self.step(self.random.choice([self.known[0], None]), [Editor.add_forged_copy]), tip
        )

    def go_back(self, tip):
        return self.step(tip, [Editor.take_an_old_version])

    def edit_through_a_rename(self, tip):
        hidden = self.merge(
            self.known[0], self.step(self.known[0], [Editor.edit_code]), [Editor.copy_to_a_draft]
        )
        start = self.random.choice([hidden, self.random.choice(self.known)])
        head = self.step(start, [Editor.edit_a_draft])
        return self.tidied(head, tip) if self.random.random() < 0.5 else head

    def accept_a_stale_draft(self, _tip):
        return self.step(self.known[1], [Editor.accept_a_draft])

    def mend_in_a_merge(self, tip):
        added = self.step(self.start(tip), [self.random.choice([Editor.add_record, Editor.sweep])])
        edited = self.step(added, [self.random.choice([Editor.edit_guarded, Editor.shuffle_the_spine])])
        return self.commit(self.store.files(added), [edited, self.step(added, [Editor.edit_code])])

    def edit_and_undo(self, tip):
        edited = self.step(self.known[1], [Editor.edit_guarded, Editor.edit_code])
        files = self.store.files(edited) | {
            path: file for path, file in self.store.files(self.known[1]).items() if is_guarded(path)
        }
        return self.commit(files, [edited])

    def join_by_union(self, tip):
        files = self.store.files(self.known[0])
        head = self.commit(files | {".gitattributes": File(b"*.jsonl merge=union\n")}, [self.known[0]])
        self.editor.add_forged_copy(files)
        return self.tidied(self.commit(files, [head]), tip)

    def use_a_correction(self, tip):
        head = self.step(self.start(tip), [Editor.make_an_admitted_change])
        head = self.step(
            head, [self.random.choice([Editor.sweep, Editor.drop_a_correction, Editor.edit_code])]
        )
        files = self.store.files(head)
        return self.random.choice([head, self.commit(files, [self.commit(files, []), tip])])

    def list_the_trail_twice(self, tip):
        self.editor.edit_guarded(shadow := self.store.files(tip))
        return self.commit(self.store.files(tip), [tip], shadow=shadow)

    TRICKS = (
        *(plant_an_older_version, plant_an_older_version, go_back, go_back, go_back),
        *(edit_through_a_rename, mend_in_a_merge, edit_and_undo, edit_and_undo, list_the_trail_twice),
        *(join_by_union, accept_a_stale_draft, accept_a_stale_draft),
    )
