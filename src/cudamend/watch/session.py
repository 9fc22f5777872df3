"""Runs a command under the watcher, and again after each port."""

import json
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.patch import journal
from cudamend.rules import engine
from cudamend.rules.engine import Selection
from cudamend.rules.written_for import CHANGED_MEANING, Verdict, explained, written_before
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from cudamend.watch.drifts import DRIFTS
from cudamend.watch.mending import Consent, Mender, python_selection
from cudamend.watch.site import site_at

_STARTUP = Path(__file__).with_name("startup")
_MAX_RUNS = 200


class Outcome(NamedTuple):
    status: int
    runs: int
    left: list[engine.Finding]
    was_watched: bool


@dataclass
class Session:
    root: Path
    target: Target
    selection: Selection
    consent: Consent
    on_port: Callable[[list[engine.Finding]], None]
    supply: Callable[[str], bool] = lambda output: False
    """Installs what a run's output misses, and says whether it did."""
    _ignored: list[list[str]] = field(default_factory=list)
    _unportable: list[engine.Finding] = field(default_factory=list)

    def run(self, command: Sequence[str], environment: Mapping[str, str]) -> Outcome:
        tree = SourceTree(self.root, self.target)
        # Asked once and first: a port can take away a sign of the tree's age.
        verdicts = {kind: written_before(tree, drift.change) for kind, drift in DRIFTS.items()}
        verdicts = verdicts if self.selection.takes(CHANGED_MEANING) else {}
        kinds = {
            kind: bool(verdict.is_older)
            for kind, verdict in verdicts.items()
            if verdict.is_older is not False
        }
        port = engine.port(tree, python_selection(self.selection))
        if journal.apply(self.root, port.files):
            self.on_port(port.fixed)
        undecided = [finding for finding in port.remaining if finding.code == CHANGED_MEANING]
        for runs in range(1, _MAX_RUNS + 1):
            output, notes = self._watch(command, environment, kinds)
            mender = Mender(SourceTree(self.root, self.target), self.selection, self.consent)
            sightings = [note for note in notes if "kind" in note]
            for sighting in sightings:
                self._port_drift(mender, sighting, verdicts[sighting["kind"]])
            if not output.ok:
                raised = [note["traceback"] for note in notes if "traceback" in note]
                mender.read("\n".join([*raised, output.text]), Path.cwd())
            mended = mender.write()
            is_supplied = not (output.ok or mended.ported) and self.supply(output.text)
            if not (mended.ported or is_supplied) and not any(
                kinds[sighting["kind"]] for sighting in sightings
            ):
                left = {
                    (found.path, found.source_line): found
                    for found in [*undecided, *self._unportable, *mended.left]
                }
                return Outcome(output.status, runs, list(left.values()), bool(notes))
            self.on_port(mended.ported)
        raise CudamendError(
            f"the command has run {_MAX_RUNS} times, and ports still follow",
            "Read what was ported, and go on.",
        )

    def _port_drift(self, mender: Mender, sighting: dict[str, Any], verdict: Verdict) -> None:
        drift = DRIFTS[sighting["kind"]]
        site = site_at(mender.tree, sighting["path"], sighting["line"], sighting["position"])
        message = explained(drift.what, drift.change, verdict)
        if site and verdict.is_older and mender.port(site, CHANGED_MEANING, message, drift.port(site)):
            return
        if verdict.is_older:
            self._ignored.append([sighting["kind"], sighting["path"], sighting["text"]])
        finding = engine.Finding(
            sighting["path"], sighting["line"], 1, CHANGED_MEANING, message, None, sighting["text"]
        )
        self._unportable.append(finding)

    def _watch(
        self, command: Sequence[str], environment: Mapping[str, str], kinds: dict[str, bool]
    ) -> tuple[process.Output, list[dict[str, Any]]]:
        with tempfile.TemporaryDirectory(prefix="cudamend-") as folder:
            notes, orders = Path(folder, "notes.jsonl"), Path(folder, "orders.json")
            notes.touch()
            told = {"root": str(self.root), "notes": str(notes), "kinds": kinds, "ignored": self._ignored}
            orders.write_text(json.dumps(told), encoding="utf-8")
            path = os.pathsep.join(filter(None, [str(_STARTUP), environment.get("PYTHONPATH")]))
            output = process.attend(
                command, {**environment, "PYTHONPATH": path, "CUDAMEND_WATCH": str(orders)}
            )
            # A process that was killed may have left half a line.
            return output, [json.loads(line) for line in notes.read_text(encoding="utf-8").split("\n")[:-1]]
