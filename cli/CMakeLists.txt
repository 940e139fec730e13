# An object library, because nothing refers to a command but its own registration.
troupe_library(cli OBJECT LINKS troupe_node troupe_simulation troupe_upkeep CLI11::CLI11 nlohmann_json::nlohmann_json)
get_target_property(sources troupe_cli SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
set_target_properties(troupe_cli PROPERTIES SOURCES "${sources}")

add_executable(troupe main.cpp)
target_link_libraries(troupe PRIVATE troupe_cli)
target_precompile_headers(troupe REUSE_FROM pch_standard)
set_target_properties(troupe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
