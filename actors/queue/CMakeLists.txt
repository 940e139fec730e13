troupe_library(queue HEADERS msgpack LINKS troupe_protocol troupe_config troupe_submit troupe_dag troupe_eventlog
               troupe_process troupe_store troupe_shares)
