target_sources(nearfar_objects PRIVATE partial/partial.c)
