target_sources(nearfar_objects PRIVATE partial/neighbors.c partial/partial.c)
