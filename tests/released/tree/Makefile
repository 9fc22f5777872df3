include site.config
ifeq ($(WITH_LOCKS), yes)
FLAGS += -DWITH_LOCKS
endif
libnet.so: net.o lock.o
	nvcc -shared $^ -o $@ -lcudnn
%.o: %.cu
	$(CUDA_DIR)/bin/nvcc -arch=sm_30 -c -Xcompiler -fPIC $(FLAGS) $<
