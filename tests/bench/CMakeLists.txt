add_executable(troupe_bench bench.cpp)
set_target_properties(troupe_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(troupe_bench PRIVATE troupe_test_pool)

# Too small to measure anything. It shows that the benchmark still runs, and that its jobs do.
add_dependencies(tests troupe_bench)
add_test(NAME bench COMMAND troupe_bench --jobs 20 --slots 2 --rounds 1)
set_tests_properties(bench PROPERTIES TIMEOUT 600)
