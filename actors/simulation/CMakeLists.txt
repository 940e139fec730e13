troupe_library(simulation HEADERS msgpack LINKS troupe_node)
