"""Whether what cudamend built still comes from the source and the framework that are there now."""

import os
from functools import partial

from cudamend import state
from cudamend.launch import policy
from cudamend.launch.provenance import Provenance
from cudamend.verify.model import Check
from cudamend.verify.product import some
from cudamend.verify.subject import Subject


def check_origin(subject: Subject) -> list[Check]:
    """Nothing for binaries that cudamend did not build."""
    root, result = subject.root, partial(Check, "origin", code="build-stale-product")
    if not (subject.archs and state.load(root).artifacts):
        return []
    if not (generation := policy.generation_of(root)):
        return [result("not run", "the tree was built in another place, or by an earlier cudamend")]
    known = Provenance(root, generation)
    binaries = [path for path in subject.binaries if path.suffix != ".whl" and path.is_file()]
    faults = [(os.path.relpath(path, root), known.fault_of(path)) for path in binaries]
    if reasons := [f"{name} is outdated: {fault}" for name, fault in faults if fault]:
        return [result("failed", some(reasons, "; "))]
    return [result("passed", "every product comes from the source as it is now")]
