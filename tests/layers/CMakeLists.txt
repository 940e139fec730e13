add_test(NAME layers COMMAND "${CMAKE_COMMAND}" "-DMODULES=${PROJECT_SOURCE_DIR}/cmake" "-DGENERATOR=${CMAKE_GENERATOR}"
                             "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch" -P "${CMAKE_CURRENT_SOURCE_DIR}/layers_test.cmake")
