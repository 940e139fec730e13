troupe_test(web LINKS troupe_gateway)

# Debian's own Python, for which python3-selenium is installed.
add_test(NAME dashboard COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/dashboard_test.py")
set_tests_properties(dashboard PROPERTIES TIMEOUT 600 ENVIRONMENT "TROUPE=$<TARGET_FILE:troupe>")
add_dependencies(web_test troupe)
