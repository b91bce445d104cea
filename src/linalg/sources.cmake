target_sources(nearfar_objects PRIVATE
    linalg/arguments.c linalg/cholesky.c linalg/eigen.c linalg/input.c linalg/jacobi.c
    linalg/largest.c linalg/library.c linalg/matrix.c linalg/partial.c linalg/pca.c
    linalg/project.c linalg/qr.c linalg/refine.c linalg/remote.c linalg/signs.c linalg/singular.c
    linalg/spectrum.c linalg/svd.c linalg/table.c
    linalg/cpu/direct.c linalg/cpu/entries.c linalg/cpu/lapack.c linalg/cpu/multiply.c
    linalg/cpu/panels.c linalg/cpu/steps.c linalg/cpu/sweep.c)
list(APPEND nearfar_simd_templates linalg/cpu/kernels.c)
list(APPEND nearfar_cuda_sources linalg/cuda/cusolver.cu linalg/cuda/panels.cu linalg/cuda/steps.cu)
list(APPEND nearfar_cuda_native_sources linalg/cuda/gram.cu linalg/cuda/multiply.cu
    linalg/cuda/sweep.cu)
