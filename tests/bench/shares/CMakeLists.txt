add_executable(shares_bench shares_bench.cpp)
set_target_properties(shares_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(shares_bench PRIVATE troupe_shares)

# One repeat measures nothing. It shows that the benchmark still runs.
add_dependencies(tests shares_bench)
add_test(NAME shares_bench COMMAND shares_bench 1)
