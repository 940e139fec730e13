add_executable(bridge_bench bridge_bench.cpp)
set_target_properties(bridge_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(bridge_bench PRIVATE troupe_test_slurm)

# Too small to measure anything. It shows that the benchmark still runs, and that its jobs end.
add_dependencies(tests bridge_bench)
add_test(NAME bridge_bench COMMAND bridge_bench 10)
set_tests_properties(bridge_bench PROPERTIES TIMEOUT 600)
