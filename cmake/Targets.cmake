# Every folder is one target, made of the .cpp files in it. Each uses one of a few precompiled headers.

include(Layers)

add_library(troupe_options INTERFACE)
target_include_directories(troupe_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(troupe_options INTERFACE fmt::fmt Threads::Threads)

# Each header here slows every file a little, whether that file needs it or not.
set(TROUPE_STANDARD_HEADERS
    <algorithm> <array> <atomic> <chrono> <cstdint> <deque> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <set> <span> <string> <string_view> <unordered_map> <unordered_set> <utility> <variant> <vector>
    <fmt/format.h>)

# troupe_header_set(NAME HEADER...) precompiles the standard headers together with the given ones.
function(troupe_header_set name)
  set(anchor "${PROJECT_BINARY_DIR}/pch/${name}.cpp")
  file(CONFIGURE OUTPUT "${anchor}" CONTENT "")
  add_library(pch_${name} OBJECT EXCLUDE_FROM_ALL "${anchor}")
  target_link_libraries(pch_${name} PRIVATE troupe_options)
  target_precompile_headers(pch_${name} PRIVATE ${TROUPE_STANDARD_HEADERS} ${ARGN})
endfunction()

troupe_header_set(standard)
troupe_header_set(msgpack <msgpack.hpp>)
troupe_header_set(caf <msgpack.hpp> <caf/actor_system.hpp> <caf/event_based_actor.hpp> <caf/send.hpp>)

# troupe_library(NAME [OBJECT] [HEADERS SET] [LINKS TARGET...] [BORROWS TARGET...]) makes this folder the target troupe_NAME.
# Layers.cmake says what it may then include.
function(troupe_library name)
  cmake_parse_arguments(arg "OBJECT" "HEADERS" "LINKS;BORROWS" ${ARGN})
  if(NOT arg_HEADERS)
    set(arg_HEADERS standard)
  endif()
  set(kind STATIC)
  if(arg_OBJECT)
    set(kind OBJECT)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(troupe_${name} ${kind} ${sources})
  target_link_libraries(troupe_${name} PUBLIC troupe_options ${arg_LINKS})
  target_precompile_headers(troupe_${name} REUSE_FROM pch_${arg_HEADERS})
  troupe_check_includes(troupe_${name} LINKS ${arg_LINKS} BORROWS ${arg_BORROWS})
endfunction()
