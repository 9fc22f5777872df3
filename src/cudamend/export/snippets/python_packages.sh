# With no interpreter named, the tree gets an environment of its own, which also sees what is installed.
own_python=
if [ -z "${BUILD_PYTHON_EXE:-}" ]; then
  own_python=$tools/python
  for base in "${BUILD_PACKAGES:-/nowhere}/bin/python{{version}}" python3 python{{version}}; do
    if "$base" -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "{{version}}")' 2>/dev/null; then break; fi
  done
  have "$base" || base=python3
  [ -x "$own_python/bin/pip" ] || "$base" -m venv "$own_python" || fail "$base cannot make a virtual environment"
  BUILD_PYTHON_EXE=$own_python/bin/python
  own_site=$("$BUILD_PYTHON_EXE" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
  "$base" -c 'import site; print("\n".join(site.getsitepackages()))' >"$own_site/installed.pth"
  printf '%s\n' {{pins}} >"$own_python/pins.txt"
  "$BUILD_PYTHON_EXE" -m pip install --requirement "$own_python/pins.txt"
  PATH=$links/bin:$own_python/bin:$PATH
  for requirement in {{doubtful}}; do
    grep -E '^(torch|tensorflow)[=<>]' "$own_python/pins.txt" >"$own_python/frameworks.txt" || :
    set -- -m pip install --constraint "$own_python/frameworks.txt"
    "$BUILD_PYTHON_EXE" "$@" --only-binary :all: "$requirement" ||
      "$BUILD_PYTHON_EXE" "$@" --only-binary :all: "${requirement%%[=<>~!]*}" ||
      "$BUILD_PYTHON_EXE" "$@" --no-build-isolation "$requirement" || say "warning: $requirement was not installed"
  done
fi
