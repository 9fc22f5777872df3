TF=/usr/local/lib/python2.7/dist-packages/tensorflow
FLAGS="-std=c++11 -I $TF/include -D_GLIBCXX_USE_CXX11_ABI=0"
/usr/local/cuda-8.0/bin/nvcc $FLAGS -x cu -c scale_kernel.cu.cc -o kernel.o -DGOOGLE_CUDA=1 -Xcompiler -fPIC -arch=sm_35
g++ $FLAGS -shared -fPIC scale_op.cc kernel.o -o scale.so -L/usr/local/cuda-8.0/lib64 -lcudart -L$TF -ltensorflow_framework
