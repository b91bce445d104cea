target_sources(nearfar_objects PRIVATE
    kmeans/kmeans.c kmeans/lloyd.c kmeans/origin.c kmeans/partial.c kmeans/ranges.c kmeans/refine.c
    kmeans/remote.c kmeans/reseed.c kmeans/start.c kmeans/table.c
    kmeans/cpu/few.c kmeans/cpu/label.c kmeans/cpu/seeding.c kmeans/cpu/steps.c)
list(APPEND nearfar_simd_templates kmeans/cpu/rows.c)
list(APPEND nearfar_simd_float32_templates kmeans/cpu/filter.c)
list(APPEND nearfar_cuda_sources
    kmeans/cuda/differences.cu kmeans/cuda/halves.cu kmeans/cuda/label.cu kmeans/cuda/narrow.cu
    kmeans/cuda/products.cu kmeans/cuda/seeding.cu kmeans/cuda/steps.cu kmeans/cuda/sums.cu
    kmeans/cuda/ties.cu)
list(APPEND nearfar_cuda_native_sources kmeans/cuda/products_hopper.cu)
