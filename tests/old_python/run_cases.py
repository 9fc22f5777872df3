"""Runs every file of a folder, and writes the `result` of each as JSON. For Python 2.7 too.

    run_cases.py TREE OUTPUT [MODULE...]

The modules are imported once, and each case gets a fork. A case that has its output already is passed over.
"""

import importlib
import json
import os
import runpy
import shutil
import sys
import tempfile
import traceback
import warnings


def plain(value):
    """With the type of each tensor and array, which is part of the result."""
    if hasattr(value, "dtype"):
        # What was a uint8 mask is a bool one now, and counts as the same.
        if "bool" in str(value.dtype):
            value = value.byte() if hasattr(value, "byte") else value.astype("uint8")
        return {"type": str(value.dtype).replace("torch.", ""), "values": plain(value.tolist())}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return value


def run(path, output):
    sys.path.insert(0, os.path.dirname(path))
    text = json.dumps(plain(runpy.run_path(path)["result"]))
    with open(output, "w") as file:
        file.write(text)


def succeeds(path, output):
    scratch = tempfile.mkdtemp()
    if os.fork() == 0:
        os.chdir(scratch)
        try:
            run(path, output)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.wait()[1]
    shutil.rmtree(scratch)
    return status == 0


def main(tree, folder, *modules):
    os.environ.update(OMP_NUM_THREADS="1", MPLBACKEND="agg")
    sys.dont_write_bytecode = False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for module in modules:
            importlib.import_module(module)
    names = [name[:-3] for name in sorted(os.listdir(tree)) if name.startswith("case_")]
    jobs = [(os.path.join(tree, name + ".py"), os.path.join(folder, name[5:] + ".json")) for name in names]
    failed = [path for path, output in jobs if not (os.path.exists(output) or succeeds(path, output))]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
