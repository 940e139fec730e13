troupe_library(net LINKS troupe_system Boost::boost OpenSSL::SSL nlohmann_json::nlohmann_json)
target_include_directories(troupe_net SYSTEM PRIVATE "${CPP_JWT_INCLUDE_DIR}")
