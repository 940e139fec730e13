add_executable(mirror_bench mirror_bench.cpp)
set_target_properties(mirror_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(mirror_bench PRIVATE troupe_test_postgres troupe_test_pool)

# Too small to measure anything. It shows that the benchmark still runs, and that every job reaches the database.
add_dependencies(tests mirror_bench)
add_test(NAME mirror_bench COMMAND mirror_bench 50 1)
set_tests_properties(mirror_bench PROPERTIES TIMEOUT 600)
