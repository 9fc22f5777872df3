if [ -z "${BUILD_PACKAGES:-}" ]; then
  BUILD_PACKAGES=$tools/packages-{{digest}}
  if [ ! -e "$BUILD_PACKAGES/complete" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
      fail "micromamba, mamba or conda is needed to install the toolchain"
    rm -rf "$BUILD_PACKAGES"
    # The variable lets GPU packages install on a machine with no driver.
    CONDA_OVERRIDE_CUDA={{cuda}} "$installer" create --yes --prefix "$BUILD_PACKAGES" \
      --override-channels --channel conda-forge {{specs}} $(have python3 || echo python)
    touch "$BUILD_PACKAGES/complete"
  fi
fi
