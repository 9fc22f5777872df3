# link FOLDER FILE...: the first file of a name wins.
link() {
  folder=$1
  shift
  for file do [ ! -e "$file" ] || [ -e "$folder/${file##*/}" ] || ln -s "$file" "$folder"; done
}
# real NAME PATH
real() {
  case $2 in /*) ln -s "$2" "$links/real/$1" ;; *) ln -s "$tree/$2" "$links/real/$1" ;; esac
}
rm -rf "$links"
mkdir -p "$links/bin" "$links/include" "$links/lib64/stubs" "$links/link-only" "$links/real"
ln -s lib64 "$links/lib"
real usr /usr
real tree "$tree"
{{parts}}
cuda=$links/real/cuda
[ -x "$cuda/bin/nvcc" ] || fail "$BUILD_CUDA_HOME has no bin/nvcc; set BUILD_CUDA_HOME to the root of a CUDA {{cuda}} toolkit"
"$cuda/bin/nvcc" --version | grep -q 'release {{cuda}}' || say "warning: the build was planned for CUDA {{cuda}}, and $BUILD_CUDA_HOME is another"
home=$cuda
for target in "$cuda/targets/$(uname -m)-linux" "$cuda/targets/sbsa-linux"; do
  if [ "$home" = "$cuda" ] && [ -d "$target" ]; then home=$target; fi
done
# Compilers look into /usr by themselves.
if [ "$(cd "$home" && pwd -P)" != /usr ]; then
  link "$links/include" "$home"/include/*
  link "$links/lib64" "$home"/lib64/* "$home"/lib/*
  link "$links/lib64/stubs" "$home"/lib64/stubs/libcuda.so "$home"/lib/stubs/libcuda.so
fi
link "$links" "$cuda/nvvm"
# NVIDIA's wheels have no unversioned names, which the linker needs.
for file in "$links"/lib64/*.so.*; do
  [ ! -e "$file" ] || [ -e "${file%.so.*}.so" ] || ln -s "$file" "${file%.so.*}.so"
done
[ ! -e "$links/lib64/stubs/libcuda.so" ] || ln -s ../lib64/stubs/libcuda.so "$links/link-only/libcuda.so.1"
