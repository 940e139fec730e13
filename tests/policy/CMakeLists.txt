troupe_test(site_policy LINKS troupe_test_pool troupe_eventlog)
set_source_files_properties(site_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            TROUPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
