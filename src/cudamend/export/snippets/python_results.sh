if [ -n "$own_python" ]; then
  for home in {{homes}}; do printf '%s\n' "$tree/$home"; done >"$own_site/built.pth"
  "$BUILD_PYTHON_EXE" - {{wheels}} <<'END'
import glob, os, subprocess, sys, zipfile
for wheel in (path for pattern in sys.argv[1:] for path in sorted(glob.glob(pattern), key=os.path.getmtime)):
    subprocess.check_call([sys.executable, "-m", "pip", "install", "--no-deps", "--force-reinstall", "./" + wheel])
    # A script in the tree finds a package's source first, so its compiled modules go there too.
    home, archive = os.path.dirname(os.path.dirname(wheel)) or ".", zipfile.ZipFile(wheel)
    for name in archive.namelist():
        if name.endswith(".so") and os.path.isfile(os.path.join(home, name.split("/")[0], "__init__.py")):
            archive.extract(name, home)
END
  say "Use it: $BUILD_PYTHON_EXE"
fi
