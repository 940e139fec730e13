troupe_library(link HEADERS msgpack LINKS troupe_protocol troupe_net troupe_config troupe_system)
