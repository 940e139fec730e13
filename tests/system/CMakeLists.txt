# A throw-away pool of the built program, for every test and benchmark that needs real processes.
add_library(troupe_test_pool STATIC pool.cpp processes.cpp)
target_link_libraries(troupe_test_pool PUBLIC troupe_net)
set_source_files_properties(pool.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_BINARY="$<TARGET_FILE:troupe>")
add_dependencies(troupe_test_pool troupe)

troupe_test(system LINKS troupe_test_pool troupe_eventlog)
get_target_property(sources system_test SOURCES)
list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
set_target_properties(system_test PROPERTIES SOURCES "${sources}")
target_compile_definitions(system_test PRIVATE STORED_SPOOLS="${CMAKE_CURRENT_SOURCE_DIR}/stored")
