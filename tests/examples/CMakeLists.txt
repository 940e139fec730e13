# The examples, `run` and `watch`, as real processes on real pools.
troupe_test(examples LINKS troupe_test_pool troupe_eventlog)
set_source_files_properties(examples_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            TROUPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
