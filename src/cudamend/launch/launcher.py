"""Stands in for nvcc, gcc, g++ and ar: has a command line mended, runs it, and records it.

A copy runs from each view, and from each exported script, once for every compile; `standalone.py` joins it
with its parts. It therefore imports little, and suits Python 3.6. `launcher.json` beside the copy describes
the toolchain, and a policy (see `policy.py`) adds what one tree needs. Only where that allows short cuts
does the copy import any of cudamend.
"""

import hashlib
import json
import os
import re
import shlex
import signal
import sys
import time
from contextlib import suppress

from cudamend.launch.mending import NESTED, in_tree, mend
from cudamend.launch.options import (
    NO_LINK,
    QUERIES,
    SOURCE,
    Option,
    dependency_file,
    linked_files,
    listed_in,
    outputs_of,
    parse,
    sources_of,
    text_of,
    values_of,
    words_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Config = dict[str, Any]


POLICY_VARIABLE = "CUDAMEND_POLICY"
STEP_VARIABLE = "CUDAMEND_STEP"
WRAPPER_VARIABLE = "CUDAMEND_WRAPPER"
NOTE_VARIABLE = "CUDAMEND_SHORTCUT_NOTE"
LIGHTEN = "CUDAMEND_LIGHTEN"
UNBATCHED = "CUDAMEND_UNBATCHED"
UNLIKE_OTHERS = "CUDAMEND_UNLIKE_OTHERS"
SHORTCUT = "cudamend-shortcut"
MERGED = ".cudamend-merged"
_LIST = ".cudamend-list"
_TRIAL = re.compile(r"CMakeTmp|CMakeScratch|conftest|meson-private|sconf_temp")
_LONGEST_COMMAND = 100000
_LONGEST_STDERR = 2**20


def digest_of(path: str) -> "str | None":
    """None for what is no file."""
    if not os.path.isfile(path):
        return None
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(2**20), b""):
            digest.update(block)
    return digest.hexdigest()[:20]


def _digests(
    paths: "list[str]", config: "Config", policy: "Config", started: float
) -> "dict[str, str | None]":
    """Leaves out what belongs to the toolchain or the system. A file that changed meanwhile gets none."""
    fixed, tree = tuple(config["fixed_folders"]), policy["tree"] + os.sep
    own = (path for path in set(paths) if not path.startswith(fixed) or path.startswith(tree))
    real = {os.path.realpath(path) for path in own if "/site-packages/" not in path}
    real = {path for path in real if not path.startswith(fixed) or path.startswith(tree)}
    real.update(policy["witnesses"])
    changed = {
        path for path in real if os.path.isfile(path) and started < os.path.getmtime(path) <= time.time()
    }
    return {path: "" if path in changed else digest_of(path) for path in sorted(real)}


def _take_a_turn(policy: "Config") -> None:
    """Holds one of `jobs` locks until this process ends, whatever `-j` a script of the tree has chosen."""
    import fcntl  # Windows has none, and imports this module to export a build.

    with open(policy["locks"] + "queue", "w") as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        while True:
            for number in range(policy["jobs"]):
                slot = os.open(policy["locks"] + str(number), os.O_CREAT | os.O_WRONLY, 0o644)
                try:
                    return fcntl.flock(slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    os.close(slot)
            time.sleep(0.02)


def _run(command: "list[str]", environment: "dict[str, str]", capture: bool) -> "tuple[int, bytes]":
    """The status as a shell gives it, and the error output if that is captured."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        if capture:
            os.dup2(writing, 2)
        os.execve(command[0], command, environment)
    os.close(writing)
    with open(reading, "rb") as pipe:
        errors = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGKILL:
        errors += "{0}: fatal error: Killed signal terminated program {0}\n".format(command[0]).encode()
    sys.stderr.buffer.write(errors)
    return (128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)), errors


def _device_link(options: "list[Option]", output: str, config: "Config") -> "list[str]":
    """Device-links the relocatable code that still lacks it. Returns what the host's link then needs."""
    import subprocess

    files = [name for name in linked_files(options) if name.endswith((".o", ".a"))]
    listed = subprocess.run(
        ["nm", "-g", *files], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False
    )
    symbols = set(re.findall(rb"([TU]) (__cudaRegisterLinkedBinary\S*)", listed.stdout))
    if all((b"T", name) in symbols for _, name in symbols):
        return []
    arguments = mend("nvcc", ["-dlink", "-Xcompiler=-fPIC", *files, "-o", output], config, {})
    status, _ = _run([config["tools"]["nvcc"], *arguments], {**os.environ, NESTED: "1"}, capture=False)
    return [] if status else [output, "-lcudadevrt"]


def listed_sources(path: str) -> "list[str]":
    """The sources that a list or a merged file stands for; otherwise the file itself."""
    stem = os.path.splitext(path)[0]
    if stem.endswith(_LIST):
        return text_of(path).split("\n")[1:]
    if stem.endswith(MERGED):
        names = re.findall(r'#include "(.*)"', text_of(path))
        return [os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in names]
    return [path]


def _shortcuts(module: str, policy: "Config") -> "Any":
    sys.path.append(policy["shortcuts"]["home"])
    return __import__("cudamend.launch.shortcuts." + module, fromlist=["*"])


def _has_batches(policy: "Config") -> bool:
    places = [policy.get("shortcuts", {}).get(name, "") for name in ("home", "batches")]
    return all(map(os.path.isdir, places)) and not (os.environ.get(NESTED) or os.environ.get(UNBATCHED))


def _prefix(tool: str, source: str, config: "Config", policy: "Config") -> "list[str]":
    """What stands before the real compiler: the user's sccache or distcc, or else the short cuts."""
    if os.environ.get(WRAPPER_VARIABLE) or os.environ.get("CCACHE_PREFIX"):
        return [os.environ[WRAPPER_VARIABLE]] if WRAPPER_VARIABLE in os.environ else []
    is_cxx = tool == "nvcc" or not source.endswith(".c")
    is_allowed = os.path.isdir(policy.get("shortcuts", {}).get("home", ""))
    is_worth_it = is_cxx and not _TRIAL.search(os.path.abspath(source))
    return [config["view"] + "/bin/" + SHORTCUT] if is_allowed and is_worth_it else []


def _set_for_ccache(
    environment: "dict[str, str]", tool: str, prefix: "list[str]", lists_headers: bool, policy: "Config"
) -> None:
    environment.pop("CCACHE_DISABLE", None)
    # ccache starts the prefix only for what it lacks. A plain build takes none of those objects.
    environment.update({"CCACHE_PREFIX": prefix[0]} if prefix else {})
    environment.update({"CCACHE_NAMESPACE": "plain"} if policy.get("is_plain") else {})
    environment.update({"CCACHE_DEPEND": "1", "CCACHE_DIRECT": "1"} if lists_headers else {})
    if policy.get("has_variants") and tool != "nvcc":
        environment.pop("CCACHE_DEPEND", None)
        environment.pop("CCACHE_EXTRAFILES", None)


def _launch(tool: str, arguments: "list[str]", config: "Config", policy: "Config") -> int:
    if tool == "shortcut":
        return int(_shortcuts("compiling", policy).compile_one(arguments, config, policy))
    if any(os.path.splitext(word)[0].endswith(_LIST) and SOURCE.fullmatch(word) for word in arguments):
        return int(_shortcuts("lists", policy).compile_list(tool, arguments, config, policy))
    if _has_batches(policy) and _shortcuts("batches", policy).answer(tool, arguments, config, policy):
        return 0
    mended = mend(tool, arguments, config, policy)
    options, command = list(parse(tool, mended)), [config["tools"][tool], *mended]
    names, outputs = {option.name for option in options}, outputs_of(tool, options)
    environment = {**config["environment"], **os.environ, **({NESTED: "1"} if tool == "nvcc" else {})}
    if os.environ.get(LIGHTEN) and "-E" in names and outputs[0].endswith(".ii"):
        return int(_shortcuts("compiling", policy).preprocess_for_nvcc(command, config, policy))
    if os.environ.get(NESTED) or not (policy and outputs and values_of(options, "")):
        os.execve(command[0], command, environment)
    for folder in (os.path.dirname(os.path.realpath(output)) for output in outputs):
        # Git keeps no empty folder, so a checkout can lack one that its build writes to.
        if not in_tree(folder, policy).startswith("..") and not os.path.lexists(folder):
            os.makedirs(folder, exist_ok=True)
    scratch = os.path.join(os.environ.get("TMPDIR") or "/tmp", "cudamend-{}".format(os.getpid()))
    if policy.get("device_link") and tool in ("gcc", "g++") and not names & NO_LINK:
        mended[:0] = command[1:1] = _device_link(options, scratch + ".o", config)
    listing, running = dependency_file(options, outputs), list(command)
    is_recorded, sources = bool(policy.get("record")), sources_of(options)
    is_one_compile = len(sources) == 1 and bool(names & {"-c", "-dc"})
    is_cached = is_one_compile and "-c" in names and policy.get("cached") and tool in config["cached_tools"]
    if not listing and is_one_compile and (is_recorded or is_cached) and tool in config["listing_tools"]:
        running += ["-MD", "-MF", scratch + ".d"]
    elif not listing and is_recorded:
        environment["SUNPRO_DEPENDENCIES"] = scratch + ".d"
    can_have_prefix = is_one_compile and "SUNPRO_DEPENDENCIES" not in environment
    prefix = _prefix(tool, sources[0], config, policy) if can_have_prefix else []
    environment[NOTE_VARIABLE] = scratch + ".note"
    if is_cached:
        # Only a full list of headers shows ccache the host side of a .cu file.
        running = [
            config["ccache"],
            *("-MD" if word == "-MMD" and tool == "nvcc" else word for word in running),
        ]
        _set_for_ccache(environment, tool, prefix, "-MD" in running, policy)
    else:
        running = prefix + running
    if sum(map(len, mended)) > _LONGEST_COMMAND and tool in ("gcc", "g++"):
        with open(scratch + ".rsp", "wb") as file:
            file.write(os.fsencode(" ".join(map(shlex.quote, mended))))
        running = [command[0], "@" + scratch + ".rsp"]
    with suppress(OSError):  # Some network file systems have no locks.
        if is_recorded:
            _take_a_turn(policy)
    started, asked = time.time(), list(parse(tool, arguments))
    status, errors = _run(running, environment, is_recorded)
    if is_recorded and (status or not names & QUERIES):
        read = [name for name in linked_files(asked) if name not in outputs and name != "-"]
        read = read[tool == "ar" and not arguments[0].startswith("-") :]
        entry = {
            "tool": tool,
            "directory": os.getcwd(),
            "asked": words_of(asked),
            "arguments": command,
            "sources": [member for source in sources for member in listed_sources(source)],
            "shortcut": text_of(scratch + ".note") if os.path.exists(scratch + ".note") else "",
            "step": os.environ.get(STEP_VARIABLE, ""),
            "output": outputs[0],
            "links": tool == "ar" or "-lib" in names or not names & NO_LINK,
            "removed": [word for word in arguments if word not in command],
            "added": [word for word in mended if word not in arguments],
            "status": status,
            "stderr": errors[:_LONGEST_STDERR].decode(errors="replace"),
            "query": bool(names & QUERIES),
            "silenced": os.path.samestat(os.fstat(2), os.stat(os.devnull)),
            "seconds": round(time.time() - started, 2),
            "generation": policy["generation"],
            "inputs": _digests(read + listed_in(listing or scratch + ".d"), config, policy, started),
            "made": {os.path.realpath(output): digest_of(output) for output in outputs},
        }
        # One write to a file opened for appending, so that parallel compiles do not interleave.
        with open(policy["record"], "ab", buffering=0) as record:
            record.write(json.dumps(entry).encode() + b"\n")
    for leftover in filter(os.path.exists, (scratch + suffix for suffix in (".d", ".note", ".rsp", ".o"))):
        os.unlink(leftover)
    return status


def policy_name(tree: str) -> str:
    return hashlib.sha256(os.fsencode(tree)).hexdigest()[:16] + ".json"


def _find_policy(config: "Config") -> "Config":
    """By its variable, or else by the working folder, since some build systems clear the environment."""
    if "policy" in config:
        return dict(config["policy"])
    parts = os.getcwd().split(os.sep)
    around = (os.sep.join(parts[:length]) for length in range(len(parts), 1, -1))
    places = (os.path.join(config["policies"], policy_name(folder)) for folder in around)
    path = os.environ.get(POLICY_VARIABLE) or next(filter(os.path.exists, places), "")
    policy = json.loads(text_of(path)) if os.path.exists(path) else {}
    # A build that was killed leaves its policy behind, and later commands are not part of it.
    if not os.path.exists("/proc/{}".format(policy.get("owner"))):
        policy.pop("record", None)
    return dict(policy)


def main(tool: str, arguments: "list[str]") -> int:
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    home = os.path.dirname(os.path.abspath(__file__))
    config = json.loads(text_of(os.path.join(home, "launcher.json")).replace("{view}", home))
    return _launch(tool, arguments, config, _find_policy(config))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
