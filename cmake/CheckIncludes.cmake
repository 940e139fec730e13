# cmake -DROOT=DIR -DFOLDER=PATH -DALLOWED=PATH,... -P CheckIncludes.cmake
# Fails if a C++ file in FOLDER includes a file of the tree that lies in none of the ALLOWED folders.
cmake_minimum_required(VERSION 3.25)

string(REPLACE "," "|" allowed_pattern "${ALLOWED}")
set(directive "^[ \t]*#[ \t]*include[ \t]*([\"<])([^\">]+)")
file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/${FOLDER}/*.[ch]pp")
foreach(file IN LISTS files)
  file(STRINGS "${ROOT}/${file}" lines REGEX "${directive}")
  foreach(line IN LISTS lines)
    if(NOT line MATCHES "${directive}")
      continue()
    endif()
    set(opening "${CMAKE_MATCH_1}")
    cmake_path(SET header NORMALIZE "${CMAKE_MATCH_2}")
    if(header MATCHES "^(${allowed_pattern})/" OR (opening STREQUAL "<" AND NOT EXISTS "${ROOT}/${header}"))
      continue()
    endif()
    string(APPEND faults " ${file} includes ${header}\n")
  endforeach()
endforeach()

if(faults)
  string(REPLACE "," ", " allowed_text "${ALLOWED}")
  message(FATAL_ERROR "${faults}By what its target links, ${FOLDER} may include only from ${allowed_text}, "
                      "with paths from the root of the tree.")
endif()
