if(NOT CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  return()
endif()

# These parsers come as sources, since the rest of their libraries would triple the time to build.
set(parsers actors/gateway/json_object.cpp actors/gateway/requests.cpp actors/link/frames.cpp net/host_port.cpp
            net/url.cpp)
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/")
file(GLOB targets CONFIGURE_DEPENDS ../*_target.cpp)
add_executable(troupe_fuzz main.cpp ${targets} ${parsers})
set_target_properties(troupe_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(troupe_fuzz PRIVATE troupe_protocol troupe_dag troupe_eventlog)
target_link_options(troupe_fuzz PRIVATE -fsanitize=fuzzer)
