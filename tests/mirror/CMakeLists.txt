troupe_test(mirror LINKS troupe_test_postgres troupe_test_pool)
set_source_files_properties(mirror_test.cpp PROPERTIES COMPILE_DEFINITIONS MANUAL="${PROJECT_SOURCE_DIR}/docs/mirror.md")
