troupe_test(config LINKS troupe_config)
set_source_files_properties(knobs_test.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_DOCS="${PROJECT_SOURCE_DIR}/docs")
