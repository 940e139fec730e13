troupe_test(store LINKS troupe_store)
target_sources(store_test PRIVATE ../kit/memory_store.cpp)
