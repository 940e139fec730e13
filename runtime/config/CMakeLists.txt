troupe_library(config LINKS troupe_system troupe_classad)
