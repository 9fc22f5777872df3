"""What one file's steps in the journal say about a content: whose it is, and what it came from.

Between two steps the user or git may have put anything there, so the steps need not form one chain.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """One rewrite of one file, as SHA-256 digests. `before` is None for a file that cudamend added."""

    before: str | None
    after: str


@dataclass(frozen=True)
class Origin:
    digest: str | None
    """The newest version that holds nothing of cudamend's. None where there was no file."""
    edits: tuple[str | None, ...]
    """The versions since then in which the user changed cudamend's work, oldest first."""


@dataclass(frozen=True)
class History:
    steps: Sequence[Step]
    stored: Callable[[str], bytes | None]
    """The content for a digest. Older journals come only with what files held before a step."""

    def origin_of(self, digest: str | None) -> Origin:
        befores, afters = [step.before for step in self.steps], [step.after for step in self.steps]
        edits: list[str | None] = []
        if digest in afters:
            position = afters.index(digest)
        elif digest in befores:
            position = befores.index(digest)
        else:
            position, edits = len(self.steps) - 1, [digest]
        while position:
            before = befores[position]
            if before in afters[:position]:
                position = afters.index(before)
            elif any(self._shows(step, before) for step in self.steps[:position]):
                edits.insert(0, before)
                position -= 1
            else:
                break
        return Origin(befores[position], tuple(edits))

    def followed_by(self, step: Step) -> list[Step]:
        """Drops steps that never reached the disk, or that the user took back."""
        befores = [earlier.before for earlier in self.steps]
        kept = befores.index(step.before) if step.before in befores else len(befores)
        return [*self.steps[:kept], step]

    def written_lines(self) -> set[bytes]:
        return {line for step in self.steps for line in lines_of(self.stored(step.after))}

    def _shows(self, step: Step, digest: str | None) -> bool:
        """Whether a version may still hold some of what `step` did. After a `git checkout` it does not."""
        if digest is None:
            return False
        version, after = self.stored(digest), self.stored(step.after)
        if version is None or after is None:
            return True
        before = self.stored(step.before) if step.before else None
        now, old, new = lines_of(version), lines_of(before), lines_of(after)
        if added := new.keys() - old.keys():
            return not added.isdisjoint(now)
        removed = old - new
        return not removed or any(now[line] < old[line] for line in removed)


def lines_of(content: bytes | None) -> Counter[bytes]:
    """Without the white space that editors and git change."""
    return Counter(filter(None, map(bytes.strip, content.splitlines()))) if content else Counter()
