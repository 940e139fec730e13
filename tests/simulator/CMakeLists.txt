include(../kit/optimised.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(simulate ${sources})
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(simulate PRIVATE troupe_kit)
target_precompile_headers(simulate REUSE_FROM pch_msgpack)
add_dependencies(tests simulate)

add_test(NAME simulator COMMAND simulate 1 300)
add_test(NAME simulator_repeats COMMAND simulate --twice 301 330)

add_executable(quota_week "${PROJECT_SOURCE_DIR}/examples/scripted_test/quota_week.cpp")
set_target_properties(quota_week PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(quota_week PRIVATE troupe_kit)
target_precompile_headers(quota_week REUSE_FROM pch_msgpack)
add_dependencies(tests quota_week)
add_test(NAME quota_week COMMAND quota_week "${PROJECT_SOURCE_DIR}/examples/shares/shares.conf" 100)

set_tests_properties(simulator simulator_repeats quota_week PROPERTIES TIMEOUT 600)
