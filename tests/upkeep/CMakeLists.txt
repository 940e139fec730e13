troupe_test(upkeep LINKS troupe_test_pool troupe_eventlog troupe_upkeep)
target_compile_definitions(upkeep_test PRIVATE STORED_SPOOLS="${PROJECT_SOURCE_DIR}/tests/system/stored")
