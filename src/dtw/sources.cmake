target_sources(nearfar_objects PRIVATE
    dtw/align.c dtw/distances.c dtw/job.c dtw/measure.c dtw/neighbors.c dtw/reference.c
    dtw/underflow.c
    dtw/cpu/block.c dtw/cpu/lines.c dtw/cpu/meter.c dtw/cpu/prune.c dtw/cpu/screen.c
    dtw/cpu/shortlist.c dtw/cpu/sieve.c dtw/cpu/steps.c dtw/cpu/sweep.c dtw/cpu/tree.c)
list(APPEND nearfar_simd_templates
    dtw/cpu/bounds.c dtw/cpu/boxes.c dtw/cpu/diagonal.c dtw/cpu/lanes.c dtw/cpu/wave.c)
list(APPEND nearfar_simd_float32_templates dtw/cpu/products.c)
list(APPEND nearfar_cuda_sources
    dtw/cuda/band.cu dtw/cuda/batch.cu dtw/cuda/diagonal.cu dtw/cuda/merge.cu dtw/cuda/prune.cu
    dtw/cuda/steps.cu dtw/cuda/stream.cu dtw/cuda/stream_f32.cu dtw/cuda/stream_f64.cu
    dtw/cuda/stream_wide.cu)
