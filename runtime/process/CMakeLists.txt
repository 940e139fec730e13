troupe_library(process HEADERS msgpack LINKS troupe_system troupe_dag)
