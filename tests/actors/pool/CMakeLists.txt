troupe_test(scripted_pool LINKS troupe_kit)
target_sources(scripted_pool_test PRIVATE "${PROJECT_SOURCE_DIR}/examples/scripted_test/crash_test.cpp")
