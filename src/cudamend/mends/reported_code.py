"""Ports what the scan took for unused or could not judge, once a compiler has pointed at it."""

from collections.abc import Iterator
from dataclasses import replace

from cudamend import catalogue
from cudamend.mends.mend import EDIT, Fault, Mend, Situation, mend
from cudamend.rules import engine
from cudamend.state import Lessons
from cudamend.tree import roles
from cudamend.tree.templates import carried_over, template_of


@mend("build-unported-source", "host-missing-return", order=EDIT)
def port_reported_code(fault: Fault, situation: Situation) -> Iterator[Mend]:
    tree, is_return = situation.tree, fault.code == "host-missing-return"
    # An error inside a macro stands in its header, and its cause in the file that was compiled.
    for path in dict.fromkeys([*fault.places, *fault.sources]):
        lines = fault.places.get(path, {})
        is_generated = path in situation.overwritten or path in tree.written_by_build
        if template := template_of(tree, path, is_generated=is_generated):
            path, lines = template, carried_over(tree, path, template, lines)
        elif path in situation.overwritten:
            continue
        known = tree.compiled_lines
        tree.learn_compiled({path: lines})
        findings = engine.check(tree, replace(situation.selection, within=path.__eq__))
        renaming = sorted({found.code for found in findings if catalogue.problem(found.code).renames})
        renamed = [found.path for found in engine.check(tree, engine.Selection(renaming))] if renaming else []
        tree.learn_compiled(known)
        if fixable := [f"{finding.line} {finding.code}" for finding in findings if finding.fix]:
            action = "adding the returns that are missing" if is_return else "porting what the scan missed"
            vendored = (file for file in (path, *renamed) if roles.vendored_folder(tree, file))
            lessons = Lessons(vendored=tuple(vendored))
            yield Mend(" ".join([path, *fixable]), action, lessons, {path: lines})
