troupe_test(membership LINKS troupe_membership)
target_sources(membership_test PRIVATE "${PROJECT_SOURCE_DIR}/tests/kit/memory_store.cpp")
