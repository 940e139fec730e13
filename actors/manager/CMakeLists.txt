troupe_library(manager HEADERS msgpack LINKS troupe_protocol troupe_config)
