target_sources(nearfar_objects PRIVATE
    paths/edges.c paths/graph.c paths/matrix.c paths/paths.c paths/plan.c paths/route.c
    paths/survey.c paths/views.c
    paths/cpu/bands.c paths/cpu/bundles.c paths/cpu/floyd.c paths/cpu/potentials.c
    paths/cpu/search.c paths/cpu/steps.c paths/cpu/trace.c)
list(APPEND nearfar_simd_templates paths/cpu/minplus.c paths/cpu/passes.c paths/cpu/trees.c)
list(APPEND nearfar_cuda_sources paths/cuda/steps.cu paths/cuda/trace.cu)
list(APPEND nearfar_cuda_native_sources paths/cuda/floyd.cu)
