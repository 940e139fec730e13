find_package(Threads REQUIRED)
find_package(CAF REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(msgpack CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

# Debian's CMake package for LevelDB demands Snappy's headers, which nothing here needs.
find_library(LEVELDB_LIBRARY leveldb REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
find_package(PostgreSQL REQUIRED)
find_path(CPP_JWT_INCLUDE_DIR jwt/jwt.hpp REQUIRED)
# Only the headers: the process that fetches a URL loads the library.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)

# msgpack's Boost adaptors double the time to parse it.
add_compile_definitions(MSGPACK_NO_BOOST)
# Boost's targets define this. A precompiled header fits only files that agree with it on such macros.
add_compile_definitions(BOOST_ALL_NO_LIB)

if(TROUPE_TESTS)
  find_package(Boost 1.74 REQUIRED COMPONENTS unit_test_framework)
  find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
endif()
