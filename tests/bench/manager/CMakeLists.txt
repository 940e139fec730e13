add_executable(manager_bench manager_bench.cpp)
set_target_properties(manager_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(manager_bench PRIVATE troupe_manager)

# Too small to measure anything. It shows that the benchmark still runs, and that every core is claimed once.
add_dependencies(tests manager_bench)
add_test(NAME manager_bench COMMAND manager_bench 1200 600)
