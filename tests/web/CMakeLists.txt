troupe_test(web LINKS troupe_gateway)

# Debian's own Python, for which python3-selenium is installed.
foreach(part guards pages)
  add_test(NAME dashboard_${part} COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${part}_test.py")
  set_tests_properties(dashboard_${part} PROPERTIES TIMEOUT 600 ENVIRONMENT "TROUPE=$<TARGET_FILE:troupe>")
endforeach()
add_dependencies(web_test troupe)
