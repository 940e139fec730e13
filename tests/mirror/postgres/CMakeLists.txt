# A throw-away PostgreSQL. Whoever links it also supplies tests/system/processes.cpp.
find_program(POSTGRES_INITDB initdb PATHS /usr/lib/postgresql/15/bin)
add_library(troupe_test_postgres STATIC server.cpp)
target_link_libraries(troupe_test_postgres PUBLIC troupe_options PRIVATE PostgreSQL::PostgreSQL troupe_system)
set_source_files_properties(server.cpp PROPERTIES COMPILE_DEFINITIONS INITDB="${POSTGRES_INITDB}")
