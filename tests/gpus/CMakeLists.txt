# GPUs, named resources and the advice on requests, as real processes on real pools.
troupe_test(gpus LINKS troupe_test_pool troupe_eventlog)

add_library(stand_in_driver MODULE driver/stand_in.cpp)
set_target_properties(stand_in_driver PROPERTIES PREFIX "" OUTPUT_NAME libnvidia-ml SUFFIX .so.1 CXX_COMPILER_LAUNCHER ""
                                                 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/driver")
# Like the real driver, it gives a sanitizer no C++ types to compare with its caller's.
target_compile_options(stand_in_driver PRIVATE -fno-sanitize=all)
add_dependencies(gpus_test stand_in_driver)
target_compile_definitions(gpus_test PRIVATE STAND_IN_DRIVER="$<TARGET_FILE_DIR:stand_in_driver>"
                                             TROUPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
