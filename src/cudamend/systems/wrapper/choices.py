"""Turns `--set`, `--target` or a typed command into the flags that one release of a script accepts."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from cudamend.errors import CudamendError
from cudamend.facts.script_flags import DROPPED, IMPLIED, RENAMED, Role
from cudamend.tree.cmakelists import is_true
from cudamend.tree.script_flags import Flag, Wrapper, flag_name

_TRUTH = re.compile(r"[01]|on|off|yes|no|true|false", re.I)
_ROLE_BY_TARGET = {"wheel": Role.WHEEL, "shared": Role.SHARED, "configure": Role.CONFIGURE_PHASE}


@dataclass
class Choices:
    wrapper: Wrapper
    values: dict[str, list[str] | None] = field(default_factory=dict)
    """The words after each flag, by name. None keeps a flag out."""
    defines: dict[str, str] = field(default_factory=dict)
    """CMake variables."""
    notes: list[str] = field(default_factory=list)

    def offer(self, role: Role, *words: object) -> None:
        """Adds the flag for `role`, if the script has one and nobody has decided on it."""
        if name := self.wrapper.name_for(role):
            self.offer_named(name, *words)

    def offer_named(self, name: str, *words: object) -> None:
        self.values.setdefault(name, _words_for(self.wrapper.flags[name], [*map(str, words)] or ["1"]))

    def words(self, role: Role) -> list[str] | None:
        return self.values.get(self.wrapper.name_for(role) or "")

    def has(self, role: Role) -> bool:
        return self.words(role) is not None

    def arguments(self) -> list[str]:
        values = dict(self.values)
        if self.defines and (name := self.wrapper.name_for(Role.DEFINES)):
            values[name] = [f"{key}={value}" for key, value in self.defines.items()]
        arguments = []
        for name, words in values.items():
            flag = self.wrapper.flags[name]
            if words and (flag.nargs not in ("+", "*") or words[0].startswith("-")):
                for word in words:
                    arguments += (
                        [f"{flag.spelling}={word}"] if word.startswith("-") else [flag.spelling, word]
                    )
            elif words is not None:
                arguments += [flag.spelling, *words]
        return arguments


def asked(
    wrapper: Wrapper, settings: Mapping[str, str], targets: Sequence[str], variables: Collection[str]
) -> Choices:
    """`variables` are the names that the tree's CMake files use."""
    choices = Choices(wrapper)
    for given, value in settings.items():
        name = _current_name(choices, switch_behind(given, wrapper) if given in variables else None, given)
        if name and name == wrapper.name_for(Role.DEFINES):
            choices.defines |= _assignments(value.split())
        elif name:
            flag = wrapper.flags[name]
            choices.values[name] = _words_for(flag, value.split() if flag.nargs in ("+", "*") else [value])
        elif flag_name(given) in DROPPED and not is_true(value):
            continue
        elif wrapper.name_for(Role.DEFINES) and _is_variable(given, variables):
            choices.defines[given] = value
        else:
            raise _refusal(wrapper, given)
    for name, implied in IMPLIED.items():
        if choices.values.get(name) and implied in wrapper.flags:
            choices.offer_named(implied)
    _take_targets(choices, targets)
    return choices


def typed(wrapper: Wrapper, words: Sequence[str]) -> Choices:
    """Reads a command that will run as it stands. Flags of no known history are left to the script."""
    choices, taken = Choices(wrapper), list[str]()
    for word in words:
        spelling, _, value = word.partition("=")
        if not word.startswith("--"):
            taken.append(word)
        elif (name := flag_name(spelling)) in wrapper.flags:
            choices.values[name] = taken = [*(choices.values.get(name) or ()), *filter(None, [value])]
        elif name in DROPPED or _other_name(wrapper, name):
            raise _refusal(wrapper, spelling)
        else:
            taken = []
    choices.defines = _assignments(choices.words(Role.DEFINES) or ())
    return choices


def switch_behind(variable: str, wrapper: Wrapper) -> str | None:
    """The switch that sets a CMake option: `--use_cuda` for `USE_CUDA` or `project_USE_CUDA`."""
    names = (variable.lower(), variable.partition("_")[2].lower())
    return next(
        (one for one in names if "_" in one and one in wrapper.flags and wrapper.flags[one].is_switch), None
    )


def _current_name(choices: Choices, switch: str | None, given: str) -> str | None:
    wrapper, name = choices.wrapper, switch or flag_name(given)
    if name in wrapper.flags:
        return name
    if other := _other_name(wrapper, name):
        choices.notes.append(f"--{name} is {wrapper.flags[other].spelling} in this release")
    return other


def _other_name(wrapper: Wrapper, name: str) -> str | None:
    return next((one for pair in RENAMED if name in pair for one in pair if one in wrapper.flags), None)


def _is_variable(name: str, variables: Collection[str]) -> bool:
    is_known = flag_name(name) not in DROPPED or name in variables
    return is_known and not name.startswith("-") and (name in variables or not name.islower())


def _assignments(words: Sequence[str]) -> dict[str, str]:
    return {name.removeprefix("-D"): value for name, _, value in (word.partition("=") for word in words)}


def _words_for(flag: Flag, words: list[str]) -> list[str] | None:
    is_truth = len(words) == 1 and _TRUTH.fullmatch(words[0]) and words[0] not in flag.choices
    if is_truth and (flag.is_switch or (flag.nargs in ("?", "*") and not flag.is_number)):
        return [] if is_true(words[0]) else None
    if flag.is_switch:
        raise CudamendError(
            f"{flag.spelling} takes no value, so it cannot be {' '.join(words)!r}", "Set it to 1 or 0."
        )
    spellings = {choice.lower(): choice for choice in flag.choices}
    if wrong := [word for word in words if spellings and word.lower() not in spellings]:
        raise CudamendError(f"{flag.spelling} cannot be {wrong[0]!r}", f"It takes {', '.join(flag.choices)}.")
    return [spellings.get(word.lower(), word) for word in words] if any(words) else None


def _take_targets(choices: Choices, targets: Sequence[str]) -> None:
    wrapper = choices.wrapper
    for target in targets:
        role = _ROLE_BY_TARGET.get(target)
        name = wrapper.name_for(role) if role else f"build_{flag_name(target)}"
        if name and name in wrapper.flags and wrapper.flags[name].is_switch:
            choices.offer_named(name)
        elif target == "tests" and (name := wrapper.name_for(Role.SKIP_TESTS)):
            choices.values[name] = None
        elif target == "tests" and wrapper.name_for(Role.TEST_PHASE):
            choices.offer(Role.TEST_PHASE)
        elif role or not (name := wrapper.name_for(Role.TARGET)):
            raise CudamendError(f"{wrapper.script} has no way to build {target!r}", _see_help(wrapper))
        elif choices.values.get(name) and wrapper.flags[name].nargs not in ("+", "*"):
            raise CudamendError(f"{wrapper.script} takes one CMake target", "Build them one after another.")
        else:
            choices.values[name] = [*(choices.values.get(name) or ()), target]


def _refusal(wrapper: Wrapper, given: str) -> CudamendError:
    name = flag_name(given)
    if other := _other_name(wrapper, name):
        hint = f"This release calls it {wrapper.flags[other].spelling}."
    elif name in DROPPED:
        hint = f"It was dropped: {DROPPED[name]}."
    elif close := difflib.get_close_matches(name, wrapper.flags, 3, cutoff=0.75):
        hint = f"Did you mean {' or '.join(close)}?"
    else:
        hint = _see_help(wrapper)
    return CudamendError(f"{wrapper.script} has no flag --{given.lstrip('-')}", hint)


def _see_help(wrapper: Wrapper) -> str:
    return f"`python3 {wrapper.program} --help` lists what it takes."
