troupe_library(broker HEADERS msgpack LINKS troupe_protocol troupe_net)
