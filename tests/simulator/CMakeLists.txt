include(../kit/optimised.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(simulate ${sources})
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(simulate PRIVATE troupe_kit)
target_precompile_headers(simulate REUSE_FROM pch_msgpack)
add_dependencies(tests simulate)

add_test(NAME simulator COMMAND simulate 1 300)
add_test(NAME simulator_repeats COMMAND simulate --twice 301 330)
set_tests_properties(simulator simulator_repeats PROPERTIES TIMEOUT 600)
