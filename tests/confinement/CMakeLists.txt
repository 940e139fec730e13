# Limits and containers, on real processes.
troupe_test(confinement LINKS troupe_test_pool troupe_eventlog troupe_process OpenSSL::SSL)
target_compile_definitions(confinement_test PRIVATE TROUPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
