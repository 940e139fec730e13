troupe_library(dag HEADERS msgpack LINKS troupe_submit)
