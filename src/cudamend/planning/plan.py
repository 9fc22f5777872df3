"""All that a build is going to do."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from cudamend.launch.policy import Policy
from cudamend.planning.project import Project
from cudamend.rules.engine import Port
from cudamend.state import Lessons
from cudamend.systems.system import Job, Procedure, Step
from cudamend.toolchain.provision import Provision
from cudamend.toolchain.request import Request


@dataclass(frozen=True)
class Plan:
    project: Project
    lessons: Lessons
    request: Request
    provision: Provision
    port: Port
    job: Job
    procedures: Sequence[Procedure]
    """One for each of the project's builders."""
    fingerprint: dict[str, str]
    """What shapes the objects. Where it differs from the last build's, `job.rebuild` is set."""

    @property
    def steps(self) -> list[Step]:
        return [step for procedure in self.procedures for step in procedure.steps]

    @property
    def settings_files(self) -> dict[str, bytes]:
        return {path: content for procedure in self.procedures for path, content in procedure.files.items()}

    @property
    def notes(self) -> list[str]:
        return [*self.project.notes, *(note for procedure in self.procedures for note in procedure.notes)]

    @property
    def policy(self) -> Policy:
        lessons, frameworks = self.lessons, () if self.job.exported else self.project.frameworks
        learnt = Policy(
            standard=max(self.project.needs.standard, lessons.standard),
            standards=lessons.standards,
            include_dirs=lessons.include_dirs,
            searched_last=lessons.searched_last,
            passed_over=lessons.passed_over,
            all_cuda=lessons.all_cuda,
            warned=lessons.warned,
            dialects=lessons.dialects,
            no_pie=lessons.no_pie,
            device_link=lessons.device_link,
            nvcc_flags=["--expt-relaxed-constexpr"] if lessons.relaxed_constexpr else [],
            included_first=lessons.included_first,
        )
        others = [
            *(procedure.policy for procedure in self.procedures),
            *(kind.policy() for kind in frameworks),
        ]
        return reduce(operator.or_, others, learnt)
