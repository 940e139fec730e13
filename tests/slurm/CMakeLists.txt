# A throw-away Slurm, for tests and benchmarks.
add_library(troupe_test_slurm STATIC cluster.cpp)
target_link_libraries(troupe_test_slurm PUBLIC troupe_test_pool)
