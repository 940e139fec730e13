# Embeds the API's description in the gateway, as a unit of its own so that an edit compiles nothing else.
set(openapi_json "${PROJECT_SOURCE_DIR}/actors/gateway/openapi.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${openapi_json}")
file(READ "${openapi_json}" openapi_text)
file(CONFIGURE OUTPUT openapi.cpp @ONLY CONTENT [[
namespace troupe::actors::gateway {
extern const char* const openapi_document = R"json(@openapi_text@)json";
}
]])
add_library(troupe_openapi STATIC "${CMAKE_CURRENT_BINARY_DIR}/openapi.cpp")
target_link_libraries(troupe_gateway PRIVATE troupe_openapi)
