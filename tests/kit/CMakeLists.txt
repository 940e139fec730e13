file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(troupe_kit STATIC ${sources})
target_link_libraries(troupe_kit PUBLIC troupe_node)
target_precompile_headers(troupe_kit REUSE_FROM pch_test)
