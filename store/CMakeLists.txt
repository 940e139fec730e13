troupe_library(store LINKS troupe_system troupe_classad Boost::boost ${LEVELDB_LIBRARY})
# Only the headers: postgres.cpp loads the library.
target_include_directories(troupe_store SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})
