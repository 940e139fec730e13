troupe_test(bridge LINKS troupe_test_slurm troupe_eventlog troupe_protocol)
target_sources(bridge_test PRIVATE "${PROJECT_SOURCE_DIR}/cli/glidein/demand.cpp")
target_compile_definitions(bridge_test PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
