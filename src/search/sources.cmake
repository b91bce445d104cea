target_sources(nearfar_objects PRIVATE
    search/chunks.c search/crowds.c search/estimate.c search/matches.c search/measure.c
    search/partial.c search/pattern.c search/profile.c search/scan.c search/search.c search/sift.c
    search/cpu/exact.c search/cpu/filter.c search/cpu/steps.c)
list(APPEND nearfar_simd_templates search/cpu/lanes.c search/cpu/windows.c)
list(APPEND nearfar_cuda_sources search/cuda/exact.cu search/cuda/filter.cu search/cuda/steps.cu)
