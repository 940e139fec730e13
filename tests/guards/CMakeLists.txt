# Who may do what, and what happens past each limit, on real processes.
find_program(PYTHON3 python3 REQUIRED)

add_dependencies(tests troupe)
foreach(name access limits)
  add_test(NAME guards_${name} COMMAND "${PYTHON3}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" -v)
  set_tests_properties(guards_${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
                       "TROUPE_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/blackbox")
endforeach()
