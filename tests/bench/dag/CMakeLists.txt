add_executable(dag_bench dag_bench.cpp)
set_target_properties(dag_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(dag_bench PRIVATE troupe_test_pool)

# Too small to measure anything. It shows that the benchmark still runs, and that its workflows succeed.
add_dependencies(tests dag_bench)
add_test(NAME dag_bench COMMAND dag_bench 2 1)
set_tests_properties(dag_bench PROPERTIES TIMEOUT 600)
