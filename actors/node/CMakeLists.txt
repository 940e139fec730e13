troupe_library(node HEADERS caf LINKS troupe_link troupe_broker troupe_membership troupe_queue troupe_execute
               troupe_manager troupe_gateway troupe_mirror troupe_bridge CAF::io spdlog::spdlog)
