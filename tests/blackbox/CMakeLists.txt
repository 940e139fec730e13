# Troupe as other programs see it: Python tests of the built program and of its packages.
foreach(name api clone contract doctor env manual monitoring packages real_tools service tools users)
  troupe_python_test(${name}_blackbox ${name}_test.py)
endforeach()
if(is_sanitized)
  # It would compile the product a second time.
  set_tests_properties(clone_blackbox PROPERTIES DISABLED ON)
endif()
