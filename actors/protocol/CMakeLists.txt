troupe_library(protocol HEADERS msgpack LINKS troupe_classad troupe_system)
