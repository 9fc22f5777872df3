"""Compiles a list of sources, which a `setup.py` was handed in their place, into one object."""

import json
import math
import os
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cudamend.launch import launcher
from cudamend.launch.options import dependency_file, parse, values_of
from cudamend.launch.shortcuts import leaks
from cudamend.launch.shortcuts.merging import FEWEST, MOST, Group, Merger, shared_flags, write_listing


def compile_list(
    tool: str, arguments: list[str], config: Mapping[str, Any], policy: Mapping[str, Any]
) -> int:
    return _List(tool, arguments, config, policy).compile()


class _List:
    def __init__(self, tool: str, arguments: list[str], config: Mapping[str, Any], policy: Mapping[str, Any]):
        options = list(parse(tool, arguments))
        self.list = Path(values_of(options, "")[0])
        self.output = values_of(options, "-o")[-1]
        self.listing = dependency_file(options, [self.output])
        compiler = [f"{config['view']}/bin/{tool}", *shared_flags(options)]
        folder = Path(self.output).with_suffix(".parts")
        self.merger = Merger(compiler, self.list.suffix, folder, config, policy)
        self.jobs: int = policy["shortcuts"]["jobs"]

    def compile(self) -> int:
        merger = self.merger
        merger.folder.mkdir(parents=True, exist_ok=True)
        sources, record = launcher.listed_sources(str(self.list)), merger.folder / "groups.json"
        last = json.loads(record.read_bytes()) if record.exists() else {}
        earlier = [group for group in last.get("groups", ()) if set(group) <= set(sources)]
        fresh = [group for group in earlier if last["command"] == merger.compiler and self._is_fresh(group)]
        # A file that was edited will be again, so it gets an object of its own.
        edited = {source for source in sources if last and os.path.getmtime(source) > record.stat().st_mtime}
        edited = edited if len(edited) <= FEWEST else set()
        rest = [source for source in sources if not any(source in group for group in fresh)]
        alone = [source for source in rest if source in edited or merger.has_own_flags(source)]
        with ThreadPoolExecutor(self.jobs) as pool:
            groups = self._grouped([source for source in rest if source not in alone], pool)
            groups += [[source] for source in alone]
            results = list(pool.map(merger.compile, groups))
            failed = [group for group, is_made in zip(groups, results, strict=True) if not is_made]
            singles = [[source] for group in failed if len(group) > 1 for source in group]
            is_made = all([*pool.map(merger.compile, singles), *(len(group) > 1 for group in failed)])
        groups = [*fresh, *(group for group in groups if group not in failed or len(group) == 1), *singles]
        groups.sort(key=lambda group: sources.index(group[0]))
        record.write_text(json.dumps({"command": merger.compiler, "groups": groups}))
        return self._join(groups) if is_made else 1

    def _is_fresh(self, group: Group) -> bool:
        try:
            newest = max(map(os.path.getmtime, self.merger.inputs_of(group)))
            return newest < self.merger.object_of(group).stat().st_mtime
        except FileNotFoundError:
            return False

    def _grouped(self, sources: list[str], pool: ThreadPoolExecutor) -> list[Group]:
        # The device's files and the host's are compiled side by side, so each list counts on half the jobs.
        size = min(MOST, math.ceil(2 * len(sources) / max(self.jobs, 2)))
        if size < FEWEST:
            return [[source] for source in sources]
        size = math.ceil(len(sources) / math.ceil(len(sources) / size))
        units = [unit for unit in pool.map(self.merger.unit, sources) if unit and leaks.can_be_merged(unit)]
        merged = self.merger.groups(units, size, pool.map)
        return [*merged, *([source] for source in sources if not any(source in group for group in merged))]

    def _join(self, groups: list[Group]) -> int:
        if self.listing:
            inputs = (path for group in groups for path in self.merger.inputs_of(group))
            write_listing(self.listing, self.output, inputs)
        objects = [str(self.merger.object_of(group)) for group in groups]
        return subprocess.call([*self.merger.linker, *objects, "-o", self.output])
