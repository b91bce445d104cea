target_sources(nearfar_objects PRIVATE
    dtw/align.c dtw/distances.c dtw/job.c dtw/measure.c dtw/neighbors.c dtw/reference.c
    dtw/cpu/steps.c dtw/cpu/sweep.c)
