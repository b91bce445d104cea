target_sources(nearfar_objects PRIVATE sample/cpu.c sample/cpu_pool.c sample/sample.c)
