# Shells beside jobs: the gateway's rules, a real keeper, and the commands on real pools and ttys.
troupe_test(terminals LINKS troupe_test_pool troupe_eventlog troupe_gateway)
target_compile_definitions(terminals_test PRIVATE INTERACTIVE_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/interactive")
