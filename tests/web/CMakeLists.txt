troupe_test(web LINKS troupe_gateway)

foreach(part guards pages)
  troupe_python_test(dashboard_${part} ${part}_test.py "TROUPE=$<TARGET_FILE:troupe>")
endforeach()
add_dependencies(web_test troupe)
