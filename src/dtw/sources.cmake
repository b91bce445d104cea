target_sources(nearfar_objects PRIVATE
    dtw/align.c dtw/distances.c dtw/job.c dtw/measure.c dtw/neighbors.c dtw/reference.c
    dtw/cpu/block.c dtw/cpu/lines.c dtw/cpu/meter.c dtw/cpu/prune.c dtw/cpu/shortlist.c
    dtw/cpu/sieve.c dtw/cpu/steps.c dtw/cpu/sweep.c)
list(APPEND nearfar_simd_templates
    dtw/cpu/bounds.c dtw/cpu/diagonal.c dtw/cpu/lanes.c dtw/cpu/wave.c)
