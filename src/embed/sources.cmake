target_sources(nearfar_objects PRIVATE
    embed/embed.c embed/graph.c embed/nearest.c embed/scaling.c)
