# Programs of their own, in the folders below.
set(siblings shares_bench cycle_bench manager_bench servers_bench mirror_bench dag_bench bridge_bench)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(troupe_bench ${sources})
set_target_properties(troupe_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(troupe_bench PRIVATE troupe_test_pool troupe_test_slurm troupe_simulation)
list(JOIN siblings " " sibling_words)
target_compile_definitions(troupe_bench PRIVATE TROUPE_BINARY="$<TARGET_FILE:troupe>"
                                                SIBLING_BENCHES="${sibling_words}")
add_dependencies(troupe_bench ${siblings})
add_dependencies(tests troupe_bench)

# Too small to measure anything. They show that the benchmarks still run, and that their work is done.
add_test(NAME bench COMMAND troupe_bench short backlog remove memory transfer rest
                            --jobs 20 --slots 2 --rounds 1 --scale 1 --duration 1)
add_test(NAME simulated_bench COMMAND troupe_bench running busy completions growth latency reconnect
                                      --scale 1 --duration 1 --plots plots)
set_tests_properties(bench simulated_bench PROPERTIES TIMEOUT 600)
