"""A build file stops by itself, at a test of some release."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend
from cudamend.rules import engine
from cudamend.rules.buildfiles.version_gate import CODE

_STOPPED_AT = re.compile(r"CMake Error at (.+?):(\d+) \(message\)|(.+?):(\d+): \*\*\* ", re.I)


@mend("build-unported-source", order=LESSON + 6)
def open_the_gate(fault: Fault, situation: Situation) -> Iterator[Mend]:
    tree, error = situation.tree, fault.explanation.first_error
    if not (error and (stop := _STOPPED_AT.match(error.text)) and situation.selection.takes(CODE)):
        return
    name, line = stop[1] or stop[3], int(stop[2] or stop[4])
    folders = (builder.folder for builder in situation.plan.project.builders)
    for path in {posixpath.normpath(posixpath.join(folder, name)) for folder in folders} & tree.kinds.keys():
        known, reported = tree.compiled_lines, {path: {line: error.text}}
        tree.learn_compiled(reported)
        findings = engine.check(tree, replace(situation.selection, select=[CODE], within=path.__eq__))
        tree.learn_compiled(known)
        if findings:
            yield Mend(f"{path}:{line}", f"going past the test of a release in {path}", reported=reported)
