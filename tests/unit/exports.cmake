# The shared library exports what the headers declare, and nothing else.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY}
    OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*" "" table "${table}")
string(REGEX MATCHALL "[^\n]+" exported "${table}")

file(GLOB parts ${HEADERS}/*.h
    ${HEADERS}/../../src/core/options.h ${HEADERS}/../../src/core/message.h
    ${HEADERS}/../../src/core/texts.h
    ${HEADERS}/../../src/distributed/partial.h ${HEADERS}/../../src/io/frame.h
    ${HEADERS}/../../src/io/holes.h ${HEADERS}/../../src/jobs/neighbors/kept_tree.h)
foreach(part IN LISTS parts)
    file(READ ${part} text)
    string(APPEND header "${text}")
endforeach()
string(REGEX MATCHALL "\nNF_API [^(;]*" declared "${header}")
list(TRANSFORM declared REPLACE ".*[ *\n](nf_[a-z0-9_]+)$" "\\1")

list(SORT exported)
list(SORT declared)
if(NOT declared OR NOT exported STREQUAL declared)
    message(FATAL_ERROR "exported: ${exported}\ndeclared: ${declared}")
endif()
