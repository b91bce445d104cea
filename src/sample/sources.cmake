target_sources(nearfar_objects PRIVATE sample/cpu.c sample/cpu_pool.c sample/sample.c)
list(APPEND nearfar_cuda_sources sample/cuda/levels.cu sample/cuda/rounds.cu)
list(APPEND nearfar_cuda_native_sources sample/cuda/fused.cu)
