# Troupe as other programs see it: Python tests of the built program and of its packages.

# Debian's modules serve Debian's Python, which need not be the first on the PATH.
function(troupe_has_jsonschema result python)
  execute_process(COMMAND "${python}" -c "import jsonschema" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PYTHON_WITH_JSONSCHEMA python3 VALIDATOR troupe_has_jsonschema REQUIRED)

add_dependencies(tests troupe)
foreach(name api clone contract doctor env manual monitoring packages real_tools tools)
  add_test(NAME ${name}_blackbox COMMAND "${PYTHON_WITH_JSONSCHEMA}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" -v)
  set_tests_properties(${name}_blackbox PROPERTIES TIMEOUT 900 ENVIRONMENT "TROUPE_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
