target_sources(nearfar_objects PRIVATE
    embed/bridges.c embed/embed.c embed/graph.c embed/nearest.c embed/scaling.c)
