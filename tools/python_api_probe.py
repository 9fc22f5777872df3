"""Runs under each release, Python 2.7 included, and says what its libraries hold.

python_api_probe.py list OUTPUT            every name worth knowing
python_api_probe.py resolve OUTPUT NAMES   what each of those names is here
"""

import dis
import importlib
import inspect
import json
import os
import pkgutil
import sys
import warnings

# Each library's package, and how many parts the name of a module may have.
PACKAGES = {
    "torch": 4, "torchvision": 3, "numpy": 3, "scipy": 2, "PIL": 2, "yaml": 1, "skimage": 2, "matplotlib": 1,
}  # fmt: skip
MORE_MODULES = """
    torch._six torch._utils torch._thnn torch.nn._functions torch.utils.data._utils.collate
    torch.autograd._functions torch.nn.parallel._functions torch.autograd.profiler torch.nn.backends.thnn
    torch.onnx.symbolic_registry collections.abc scipy.sparse.linalg
    matplotlib.cm matplotlib.colors matplotlib.mlab matplotlib.pyplot matplotlib.cbook"""
STANDARD_MODULES = """
    BaseHTTPServer ConfigParser Cookie HTMLParser Queue SimpleHTTPServer SocketServer StringIO
    UserDict asyncio asyncore base64 cPickle cStringIO cgi collections commands configparser
    copy_reg fractions gettext httplib imghdr imp importlib importlib.util inspect itertools math md5 operator
    os pipes platform random re sets smtpd sndhdr string sys telnetlib thread threading time types unittest
    urllib urllib2 urlparse xmlrpclib"""
# Tools for a library's own developers, and modules that need a display or a compiler to load.
SKIPPED = """
    tests test setup conftest distutils f2py doc viewer examples contrib for_onnx distributed fx ao jit onnx
    quantization quantized qat intrinsic package profiler prototype backends sparse datapipes benchmark
    bottleneck hipify model_dump tensorboard tools data_transforms ImageQt ImageTk ImageGrab ImageCms
    PyAccess report core array_api typing testing legacy masked nested cuda autograd"""
# Their own names count, though those of the modules below them do not.
SHALLOW = "distributed jit onnx testing legacy backends sparse cuda autograd core"
UNKNOWN = object()


def load(name):
    """The object, None where it is absent, or UNKNOWN where something else keeps it from loading."""
    parent_name, _, last = name.rpartition(".")
    parent = load(parent_name) if parent_name else sys.modules
    if parent is None or parent is UNKNOWN:
        return parent
    try:
        if parent_name and hasattr(parent, last):
            found = getattr(parent, last)
            return UNKNOWN if found is None else found
        return importlib.import_module(name)
    except ImportError as error:
        absent = getattr(error, "name", None)
        return None if absent is None or absent == name else UNKNOWN
    except Exception:
        return UNKNOWN


def modules_of(name, depth):
    module = load(name)
    if inspect.ismodule(module):
        yield name, module
        for _, child, _ in pkgutil.iter_modules(getattr(module, "__path__", [])) if depth > 1 else ():
            is_wanted = child not in SKIPPED.split() or child in SHALLOW.split()
            if is_wanted and not child.startswith("_") and not child.endswith("Plugin"):
                for found in modules_of(name + "." + child, 1 if child in SHALLOW.split() else depth - 1):
                    yield found


def own_names(name, module):
    """Leaves out what the module merely imports for its own use."""
    exported = getattr(module, "__all__", ())
    takes_all = name in ("torch._six", "torch.utils.model_zoo", "collections", "numpy", "scipy")
    for member in dir(module):
        value = getattr(module, member, None)
        home = str(getattr(value, "__module__", None) or name)
        if member.startswith("_"):
            is_wanted = name.startswith("torch.") and inspect.isfunction(value) and home == name
        else:
            is_own = home.startswith(name) or (name == "torch" and home.startswith("torch"))
            is_own = is_own or (hasattr(module, "__path__") and home.split(".")[0] == name.split(".")[0])
            is_wanted = member in exported or takes_all or (is_own and not inspect.ismodule(value))
        is_wanted = is_wanted or (takes_all and member == "_download_url_to_file")
        if is_wanted and home != "__future__":
            yield name + "." + member


def list_names():
    roots = list(PACKAGES.items()) + [(name, 1) for name in (MORE_MODULES + STANDARD_MODULES).split()]
    names = set()
    for root, depth in roots:
        for name, module in modules_of(root, depth):
            names.add(name)
            names.update(own_names(name, module))
    return sorted(names)


def only_raises(value):
    if sys.version_info < (3, 7) or not inspect.isfunction(value):
        return False
    steps = {step.opname for step in dis.get_instructions(value)}
    return "RAISE_VARARGS" in steps and not any(step.startswith(("RETURN", "YIELD")) for step in steps)


def keywords(value):
    """None where the function takes any keyword, or does not say."""
    try:
        parameters = inspect.signature(value).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return None
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_POSITIONAL]


def resolve(names):
    values = {name: load(name) for name in names}
    found = {}
    for name, value in values.items():
        if value is not None and (name in sys.modules or not only_raises(value)):
            # Small numbers and strings are shared by accident.
            is_unique = callable(value) or inspect.ismodule(value) or isinstance(value, float)
            found[name] = {"identity": id(value) if is_unique else None, "keywords": keywords(value)}
    versions = {root: str(load(root).__version__) for root in PACKAGES if load(root) is not None}
    versions["python"] = "%d.%d" % sys.version_info[:2]
    return {"versions": versions, "names": found}


def main(mode, output, names=None):
    warnings.simplefilter("ignore")
    os.environ["MPLBACKEND"] = "agg"
    if mode == "list":
        result = list_names()
    else:
        with open(names) as file:
            result = resolve([str(name) for name in json.load(file)])
    with open(output, "w") as file:
        json.dump(result, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
