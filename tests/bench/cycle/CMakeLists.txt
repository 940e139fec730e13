add_executable(cycle_bench cycle_bench.cpp)
set_target_properties(cycle_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(cycle_bench PRIVATE troupe_shares troupe_submit)

# Too small to measure anything. It shows that the benchmark still runs, and that the matches are right.
add_dependencies(tests cycle_bench)
add_test(NAME cycle_bench COMMAND cycle_bench 150 1)
