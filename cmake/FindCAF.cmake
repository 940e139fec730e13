# Debian ships no CMake package for the C++ Actor Framework.
include(FindPackageHandleStandardArgs)

find_path(CAF_INCLUDE_DIR caf/all.hpp)
find_library(CAF_CORE_LIBRARY caf_core)
find_library(CAF_IO_LIBRARY caf_io)
find_package_handle_standard_args(CAF REQUIRED_VARS CAF_CORE_LIBRARY CAF_IO_LIBRARY CAF_INCLUDE_DIR)

if(CAF_FOUND AND NOT TARGET CAF::core)
  add_library(CAF::core UNKNOWN IMPORTED)
  set_property(TARGET CAF::core PROPERTY IMPORTED_LOCATION "${CAF_CORE_LIBRARY}")
  target_include_directories(CAF::core INTERFACE "${CAF_INCLUDE_DIR}")

  add_library(CAF::io UNKNOWN IMPORTED)
  set_property(TARGET CAF::io PROPERTY IMPORTED_LOCATION "${CAF_IO_LIBRARY}")
  target_link_libraries(CAF::io INTERFACE CAF::core)
endif()
