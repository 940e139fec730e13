troupe_library(node HEADERS caf LINKS troupe_queue troupe_execute troupe_manager troupe_gateway CAF::core
               spdlog::spdlog)
