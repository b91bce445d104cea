target_sources(nearfar_objects PRIVATE
    barycenter/average.c barycenter/centers.c barycenter/kmeans.c barycenter/label.c
    barycenter/start.c barycenter/cpu/steps.c)
list(APPEND nearfar_simd_templates barycenter/cpu/warp.c)
list(APPEND nearfar_cuda_sources barycenter/cuda/steps.cu)
