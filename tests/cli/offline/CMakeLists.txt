# The commands that need no pool, run as real processes.
troupe_test(offline_commands LINKS troupe_eventlog troupe_test_pool)
set_source_files_properties(commands_test.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_BINARY="$<TARGET_FILE:troupe>")
