troupe_library(mirror HEADERS msgpack LINKS troupe_protocol troupe_store)
