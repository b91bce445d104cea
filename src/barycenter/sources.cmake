list(APPEND nearfar_cuda_sources barycenter/cuda/steps.cu)
