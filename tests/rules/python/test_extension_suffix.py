import sys
import sysconfig

from support.host_tools import fails_until_fixed
from support.porting import port_tree
from support.toolkits import run


def test_the_suffix_is_found_only_after_the_fix(tmp_path):
    files = {"a.py": "import sysconfig\nprint('libk' + sysconfig.get_config_var('SO'))\n"}

    def load():
        return run(sys.executable, "a.py", cwd=tmp_path)

    fails_until_fixed(tmp_path, files, load, "NoneType")
    assert load().stdout == f"libk{sysconfig.get_config_var('EXT_SUFFIX')}\n"


def test_a_fallback_for_old_releases_is_left(tmp_path):
    code = "suffix = get_config_var('EXT_SUFFIX') or get_config_var('SO')\n"
    assert port_tree(tmp_path, {"a.py": code}).untouched
