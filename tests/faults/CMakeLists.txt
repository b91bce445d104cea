add_executable(nearfar-faults injection.c jobs.c main.c measures.c reading.c)
target_link_libraries(nearfar-faults PRIVATE nearfar_static nearfar_internal_headers m)
foreach(name malloc calloc realloc posix_memalign strdup free mmap munmap pthread_create pthread_join
        clock_gettime)
    target_link_options(nearfar-faults PRIVATE LINKER:--wrap=${name})
endforeach()
