# Holds docs/reference.md and openapi.json against the code.
troupe_test(reference LINKS troupe_cli)
set_source_files_properties(page_test.cpp routes_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            TROUPE_SOURCES="${PROJECT_SOURCE_DIR}")

# Writes docs/reference.md anew.
add_custom_target(reference COMMAND env TROUPE_REWRITE=1 $<TARGET_FILE:reference_test> --run_test=reference_page)
add_dependencies(reference reference_test)
