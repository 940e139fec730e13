add_executable(servers_bench servers_bench.cpp)
set_target_properties(servers_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(servers_bench PRIVATE troupe_test_pool troupe_simulation)

# Too small to measure anything. It shows that the benchmark still runs, and finds what it looks up.
add_dependencies(tests servers_bench)
add_test(NAME servers_bench COMMAND servers_bench 3 20)
set_tests_properties(servers_bench PROPERTIES TIMEOUT 600)
