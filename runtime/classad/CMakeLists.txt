troupe_library(classad LINKS troupe_system nlohmann_json::nlohmann_json ${PCRE2_LIBRARY})
