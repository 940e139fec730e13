troupe_test(mirror_pages LINKS troupe_kit troupe_test_postgres)
target_sources(mirror_pages_test PRIVATE "${PROJECT_SOURCE_DIR}/tests/system/processes.cpp")
