troupe_library(gateway HEADERS msgpack LINKS troupe_protocol troupe_net troupe_submit troupe_config
               troupe_classad troupe_system ${PROMETHEUS_LIBRARY})
