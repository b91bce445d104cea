target_sources(nearfar_objects PRIVATE sample/cpu.c sample/sample.c)
