list(APPEND nearfar_cuda_sources embed/cuda/steps.cu)
