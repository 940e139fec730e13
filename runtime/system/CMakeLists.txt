troupe_library(system)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_VERSION="${PROJECT_VERSION}")
