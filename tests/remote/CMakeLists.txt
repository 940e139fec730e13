# Users on other machines: the routes for files and output, logins and spooling, on real pools over TLS.
troupe_test(spooling LINKS troupe_cli)

# Debian's modules serve Debian's Python, which need not be the first on the PATH.
function(troupe_has_web_clients result python)
  execute_process(COMMAND "${python}" -c "import requests, websockets" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PYTHON_WITH_WEB_CLIENTS python3 VALIDATOR troupe_has_web_clients REQUIRED)

add_dependencies(tests troupe)
foreach(name commands pages routes)
  add_test(NAME remote_${name} COMMAND "${PYTHON_WITH_WEB_CLIENTS}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" -v)
  set_tests_properties(remote_${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
                       "TROUPE_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/blackbox")
endforeach()
