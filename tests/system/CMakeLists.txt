# A throw-away pool of the built program, for every test and benchmark that needs real processes.
add_library(troupe_test_pool STATIC pool.cpp processes.cpp)
target_link_libraries(troupe_test_pool PUBLIC troupe_net)
target_precompile_headers(troupe_test_pool REUSE_FROM pch_test)
set_source_files_properties(pool.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_BINARY="$<TARGET_FILE:troupe>")
add_dependencies(troupe_test_pool troupe)
