# Tests are not part of `all`, so that building the product stays quick.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
add_custom_target(tests)

# Optimising test code costs minutes and shows nothing; the libraries under test keep their flags.
add_compile_options(-O0)
add_compile_definitions(BOOST_TEST_DYN_LINK BOOST_UNIT_TEST_FRAMEWORK_DYN_LINK)
troupe_header_set(test <boost/test/unit_test.hpp>)

set(test_seconds 600)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set(is_sanitized ON)
  set(test_seconds 3000)
endif()

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC Boost::unit_test_framework)

# troupe_test(NAME [LINKS TARGET...]) makes this folder's .cpp files the program NAME_test.
function(troupe_test name)
  cmake_parse_arguments(arg "" "" "LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(${name}_test PRIVATE test_main troupe_options ${arg_LINKS} ${RAPIDCHECK_LIBRARY})
  target_precompile_headers(${name}_test REUSE_FROM pch_test)
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds})
endfunction()

# troupe_python_test(NAME SCRIPT [VARIABLE=VALUE...]) runs this folder's SCRIPT in that environment. Debian's modules serve
# Debian's Python, which need not be the first on the PATH.
function(troupe_python_test name script)
  add_dependencies(tests troupe)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" -v)
  set(environment "TROUPE_BUILD=${PROJECT_BINARY_DIR}" ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM folders "${CMAKE_CURRENT_LIST_FILE}")
foreach(list_file ${folders})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
