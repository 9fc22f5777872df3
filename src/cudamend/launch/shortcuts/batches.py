"""Merges the sources of objects that make asks for one by one.

The first object of a group holds all its code, and the others hold none. Each also needs a hidden symbol
of the others, so a link fails, and never lacks code, where somebody has replaced one behind our back.
Through the launcher, the objects of a group are always replaced together.
"""

import fcntl
import hashlib
import json
import os
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from cudamend.launch import launcher
from cudamend.launch.options import NO_LINK, dependency_file, linked_files, parse, values_of
from cudamend.launch.shortcuts import batch_plan, leaks
from cudamend.launch.shortcuts.batch_plan import Batch, Member
from cudamend.launch.shortcuts.leaks import Unit
from cudamend.launch.shortcuts.merging import FEWEST, MOST, Group, Merger, shared_flags, write_listing

_FOLDER = ".cudamend/merged"
_MARK = "cudamend_merged_this_object_so_run_make_under_cudamend_run_or_after_make_clean_"


def answer(tool: str, arguments: list[str], config: Mapping[str, Any], policy: Mapping[str, Any]) -> bool:
    """Returns whether the command's object is made. Otherwise the command can now run as it is."""
    os.environ[launcher.UNBATCHED] = "1"
    folder = Path(policy["shortcuts"]["batches"])
    batches = [
        _Work(batch, folder / f"{number}.state", config, policy)
        for number, batch in enumerate(batch_plan.read(folder, policy["generation"]))
    ]
    options = list(parse(tool, arguments))
    if tool == "ar" or not NO_LINK & {option.name for option in options}:
        linked = set(map(os.path.realpath, linked_files(options)))
        for taken in (work for work in batches if linked & work.outputs):
            taken.prepare_link(linked)
        return False
    output = os.path.realpath(["", *values_of(options, "-o")][-1])
    work = next((work for work in batches if output in work.outputs), None)
    if not work:
        return False
    os.environ[launcher.UNLIKE_OTHERS] = "1"
    # Rather than wait while another job compiles this batch, begin those that nobody has.
    for other in batches if policy.get("record") else ():
        if not work.is_busy():
            break
        other.begin_early()
    return work.answer(output, arguments)


class _Work:
    """One batch. Its state lists the groups, with the date of each file that went into them."""

    def __init__(self, batch: Batch, state: Path, config: Mapping[str, Any], policy: Mapping[str, Any]):
        self.batch, self._state, self._config, self._policy = batch, state, config, policy
        self.outputs = {member.output for member in batch.members}
        self._members = {member.source: member for member in batch.members}

    def is_busy(self) -> bool:
        with self._turn(wait=False) as is_ours:
            return not is_ours

    def begin_early(self) -> None:
        with self._turn(wait=False) as is_ours:
            if is_ours and not self._state.exists():
                units = list(takewhile(bool, map(self._merger.unit, self._members)))
                # A header that make has yet to generate is no reason to keep the files apart.
                if len(units) == len(self._members):
                    self._save(self._compiled(units))

    def answer(self, output: str, arguments: list[str]) -> bool:
        member = next(member for member in self.batch.members if member.output == output)
        is_foreseen = arguments == member.arguments and os.path.samefile(".", self.batch.directory)
        with self._turn(wait=True):
            groups = self._brought_up_to_date(member) if is_foreseen else self._dissolved(member)
            group = next((group for group in groups if member.source in group), None)
            return bool(group and self._deliver(member, group))

    def prepare_link(self, linked: set[str]) -> None:
        with self._turn(wait=True):
            taken = ([self._members[source].output in linked for source in group] for group in self._groups())
            if any(any(parts) and not all(parts) for parts in taken):
                self._dissolved()

    @contextmanager
    def _turn(self, *, wait: bool) -> Iterator[bool]:
        with self._state.with_suffix(".lock").open("a") as lock, chdir(self.batch.directory):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                yield False
            else:
                yield True

    @property
    def _merger(self) -> Merger:
        first, folder = self.batch.members[0], Path(self._policy["tree"], _FOLDER)
        folder.mkdir(parents=True, exist_ok=True)
        compiler = [self._tool, *shared_flags(parse(self.batch.tool, first.arguments))]
        return Merger(compiler, Path(first.source).suffix, folder, self._config, self._policy)

    @property
    def _tool(self) -> str:
        return f"{self._config['view']}/bin/{self.batch.tool}"

    def _saved(self) -> list[tuple[Group, dict[str, int | None]]]:
        return list(json.loads(self._state.read_bytes())) if self._state.exists() else []

    def _groups(self) -> list[Group]:
        return [group for group, _ in self._saved()]

    def _save(self, new: Sequence[Group], kept: Sequence[tuple[Group, dict[str, int | None]]] = ()) -> None:
        merger = self._merger
        files = ([str(merger.object_of(group)), *merger.inputs_of(group)] for group in new)
        dates = [{path: _date(path) for path in paths} for paths in files]
        batch_plan.write(self._state, [*kept, *zip(new, dates, strict=True)])

    def _brought_up_to_date(self, asked: Member) -> list[Group]:
        if not self._state.exists():
            self._save(self._compiled([self._merger.unit(source) for source in self._members]))
        for entry in self._saved():
            group, dates = entry
            if asked.source in group and any(_date(path) != date for path, date in dates.items()):
                # A file that was edited will be again, so it gets an object of its own.
                edited = [source for source in group if _date(source) != dates[source]]
                apart = edited if len(edited) <= FEWEST else []
                new = self._compiled(self._merger.unit(source) for source in group if source not in apart)
                self._replace(group, new, asked)
                self._save(new, [other for other in self._saved() if other != entry])
        return self._groups()

    def _dissolved(self, asked: Member | None = None) -> list[Group]:
        for group in self._groups():
            self._replace(group, [], asked)
        self._save([])
        return []

    def _compiled(self, units: Iterable[Unit | None]) -> list[Group]:
        merger = self._merger
        fitting = [unit for unit in units if unit and not merger.has_own_flags(unit.source)]
        readers = Counter(path for unit in fitting for path in unit.own)
        common = {path for path, count in readers.items() if 2 * count > len(fitting)}
        light = [unit for unit in fitting if leaks.can_be_merged(unit, common)]
        return list(filter(merger.compile, merger.groups(light, MOST)))

    def _replace(self, old: Group, new: Sequence[Group], asked: Member | None) -> None:
        """make takes the other objects of the old group for current, and will not ask for them."""
        for member in (self._members[source] for source in old):
            if member == asked or not os.path.exists(member.output):
                continue
            group = next((group for group in new if member.source in group), None)
            is_made = group and self._deliver(member, group)
            # One that fails was edited, so make asks for it in its turn.
            if not is_made and subprocess.call([self._tool, *member.arguments], stderr=subprocess.DEVNULL):
                Path(member.output).unlink(missing_ok=True)

    def _deliver(self, member: Member, group: Group) -> bool:
        merger, place = self._merger, group.index(member.source)
        merged = merger.object_of(group)
        names = [
            f"{_MARK}{hashlib.sha256(merged.name.encode()).hexdigest()[:8]}_{n}" for n in range(len(group))
        ]
        marks = merged.with_suffix(f".{place}.s")
        marks.write_text(_marks(names[place], names[:1] if place else names[1:]))
        options = list(parse(self.batch.tool, member.arguments))
        output = values_of(options, "-o")[-1]
        if listing := dependency_file(options, [output]):
            inputs = filter(merger.is_own, merger.inputs_of(group))
            target = [output, *values_of(options, "-MT", "-MQ")][-1]
            write_listing(listing, target, map(os.path.relpath, inputs), with_stand_ins=True)
        code = [] if place else [str(merged)]
        return not subprocess.call([*merger.linker, *code, str(marks), "-o", output])


def _marks(defined: str, needed: Sequence[str]) -> str:
    lines = [f".globl {name}\n.hidden {name}" for name in (defined, *needed)]
    lines += ['.section .data.rel.ro,"aw"', ".balign 8", f"{defined}:", *(f".quad {name}" for name in needed)]
    return "\n".join([*lines, '.section .note.GNU-stack,"",%progbits', ""])


def _date(path: str) -> int | None:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else None
