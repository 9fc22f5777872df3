#!/usr/bin/env bash
cd ops/src
nvcc -c -o tile_kernel.cu.o tile_kernel.cu -x cu -Xcompiler -fPIC -arch=sm_35
cd ..
python build.py
