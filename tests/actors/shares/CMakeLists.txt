troupe_test(shares LINKS troupe_shares)
set_source_files_properties(quotas_test.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_SOURCE="${PROJECT_SOURCE_DIR}")
