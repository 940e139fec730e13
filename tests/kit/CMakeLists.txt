include(optimised.cmake)
troupe_library(kit HEADERS msgpack LINKS troupe_node)
