# Stands before nvcc, gcc and g++, and gives them the architectures and the toolchain's folders.
cat >"$links/launcher.py" {{source}}cat >"$links/launcher.json" {{config}}launcher_python=$(command -v python3 || command -v "$links/real/packages/bin/python3") ||
  fail "python3 is missing; 3.6 or later will do"
real launcher-python "$("$launcher_python" -c 'import os, sys; print(os.path.realpath(sys.executable))')"
for name in nvcc:nvcc gcc:gcc cc:gcc g++:g++ c++:g++; do
  printf '#!/bin/sh\nexec %s -I -S %s %s "$@"\n' "$links/real/launcher-python" "$links/launcher.py" "${name#*:}" >"$links/bin/${name%:*}"
  chmod +x "$links/bin/${name%:*}"
done
