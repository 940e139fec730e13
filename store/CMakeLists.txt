troupe_library(store LINKS troupe_system ${LEVELDB_LIBRARY})
