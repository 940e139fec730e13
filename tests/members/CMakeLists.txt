# Joining and the users' rights, on real processes.
troupe_test(members LINKS troupe_test_pool troupe_eventlog troupe_gateway)
set_source_files_properties(joining_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            TROUPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
