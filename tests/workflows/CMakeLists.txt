# Workflows with real processes. The rules are in tests/runtime/dag, and crashes in tests/actors/workflow.
troupe_test(workflows LINKS troupe_test_pool troupe_eventlog)
set_source_files_properties(commands_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            TROUPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
