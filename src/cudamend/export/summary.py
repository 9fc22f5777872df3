"""A planned build as the outcome that `build` reports, with the script's defaults for its variables."""

from dataclasses import replace
from pathlib import Path

from cudamend.export.planning import Planned
from cudamend.export.variables import Variable, name_of, pieces
from cudamend.export.windows_tools import WindowsTools
from cudamend.job.outcome import Outcome
from cudamend.toolchain.provision import Provision


def as_outcome(planned: Planned, root: Path) -> Outcome:
    tools, recipe, port = planned.tools, planned.recipe, planned.plan.port
    defaults = {"tree": ".", "links": ".build-tools/links", "BUILD_PYTHON_EXE": planned.python}
    defaults["BUILD_JOBS"] = str(recipe.jobs) if recipe.jobs else None
    for location in tools.locations if isinstance(tools, WindowsTools) else ():
        defaults[name_of(location.variable)] = location.default or defaults["BUILD_CUDA_HOME"]

    def shown(text: str | Path) -> str:
        return "".join(
            defaults.get(one.name) or f"${one.name}" if isinstance(one, Variable) else one
            for one in pieces(text)
        )

    steps = [
        replace(
            step,
            arguments=list(map(shown, step.arguments)),
            folder=root / step.folder,
            environment={name: shown(value) for name, value in step.environment.items()},
        )
        for step in recipe.steps
    ]
    toolkit = tools.choice.toolkit
    toolchain = replace(tools.toolchain, root=toolkit.root if toolkit else Path(shown(tools.toolchain.root)))
    changed = sorted({*port.files, *recipe.settings_files})
    return Outcome(
        Provision(toolchain, tools.choice, None), tools.request, steps, changed, port.fixed, port.remaining
    )
