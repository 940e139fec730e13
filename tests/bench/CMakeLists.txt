add_library(troupe_bench_harness STATIC harness/harness.cpp)
target_link_libraries(troupe_bench_harness PUBLIC troupe_system)

# troupe_benchmark(NAME WORDS WORD... LINKS TARGET...) makes the program NAME_bench, a part of troupe_bench. Its test
# has the words, which are too small to measure anything: it shows that the benchmark runs and that its work is done.
function(troupe_benchmark name)
  cmake_parse_arguments(arg "" "" "WORDS;LINKS" ${ARGN})
  add_executable(${name}_bench ${name}/${name}_bench.cpp)
  set_target_properties(${name}_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(${name}_bench PRIVATE troupe_bench_harness ${arg_LINKS})
  add_test(NAME ${name}_bench COMMAND ${name}_bench ${arg_WORDS})
  set_tests_properties(${name}_bench PROPERTIES TIMEOUT ${test_seconds})
  set(siblings ${siblings} ${name}_bench PARENT_SCOPE)
endfunction()

troupe_benchmark(shares WORDS 1 LINKS troupe_shares)
troupe_benchmark(cycle WORDS 150 1 LINKS troupe_shares troupe_submit)
troupe_benchmark(manager WORDS 1200 600 LINKS troupe_manager)
troupe_benchmark(servers WORDS 3 20 LINKS troupe_test_pool troupe_simulation)
troupe_benchmark(mirror WORDS 50 1 LINKS troupe_test_postgres troupe_test_pool)
troupe_benchmark(dag WORDS 2 1 LINKS troupe_test_pool)
troupe_benchmark(bridge WORDS 10 LINKS troupe_test_slurm)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(troupe_bench ${sources})
set_target_properties(troupe_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(troupe_bench PRIVATE troupe_bench_harness troupe_test_pool troupe_test_slurm troupe_simulation)
list(JOIN siblings " " sibling_words)
target_compile_definitions(troupe_bench PRIVATE TROUPE_BINARY="$<TARGET_FILE:troupe>"
                                                SIBLING_BENCHES="${sibling_words}")
add_dependencies(troupe_bench ${siblings})
add_dependencies(tests troupe_bench)

# Likewise too small to measure anything.
add_test(NAME bench COMMAND troupe_bench short backlog remove memory transfer rest
                            --jobs 20 --slots 2 --rounds 1 --scale 1 --duration 1)
add_test(NAME simulated_bench COMMAND troupe_bench running busy completions growth latency reconnect
                                      --scale 1 --duration 1 --plots plots)
set_tests_properties(bench simulated_bench PROPERTIES TIMEOUT ${test_seconds})
