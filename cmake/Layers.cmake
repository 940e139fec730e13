# troupe_check_includes(TARGET [LINKS TARGET...] [BORROWS TARGET...]) makes the build of this folder's TARGET fail if one of its
# files includes from a folder that it does not link, directly or through others. BORROWS allows a folder's headers without the
# link, and to this folder alone. Both can name only earlier folders, so includes point one way.
function(troupe_check_includes target)
  cmake_parse_arguments(arg "" "" "LINKS;BORROWS" ${ARGN})
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(allowed "${folder}")
  troupe_add_folders_of(allowed ${target} ${arg_LINKS})
  set_target_properties(${target} PROPERTIES TROUPE_LINKED_FOLDERS "${allowed}")
  troupe_add_folders_of(allowed ${target} ${arg_BORROWS})

  list(JOIN allowed "," allowed)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.[ch]pp)
  # A file that is new here may be older than the stamp, and a command that differs runs again.
  string(MD5 roster "${files}")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake")
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/includes.checked")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFOLDER=${folder}" "-DALLOWED=${allowed}" -P "${script}"
    COMMAND "${CMAKE_COMMAND}" -E env "ROSTER=${roster}" "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS ${files} "${script}"
    COMMENT "Checking the includes of ${folder}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stamp}")
endfunction()

# Adds to the list named `result` the folders of the project's libraries among the rest, and of all that those link.
function(troupe_add_folders_of result user)
  list(FILTER ARGN INCLUDE REGEX "^troupe_")
  foreach(library IN LISTS ARGN)
    if(NOT TARGET ${library})
      message(FATAL_ERROR "${user} uses ${library}, which is not in a layer below it")
    endif()
    get_target_property(folders ${library} TROUPE_LINKED_FOLDERS)
    list(APPEND ${result} ${folders})
  endforeach()
  list(REMOVE_DUPLICATES ${result})
  return(PROPAGATE ${result})
endfunction()
