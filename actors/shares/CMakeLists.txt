troupe_library(shares HEADERS msgpack LINKS troupe_protocol troupe_config)
