troupe_test(fuzz LINKS troupe_gateway troupe_link troupe_dag troupe_eventlog)
target_compile_definitions(fuzz_test PRIVATE TROUPE_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
