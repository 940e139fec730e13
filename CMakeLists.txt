cmake_minimum_required(VERSION 3.25)
project(troupe VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
option(TROUPE_TESTS "Configure the tests, which the target `tests` builds" ON)

include(Toolchain)
include(Dependencies)
include(Targets)

# Lowest layer first: a folder can link only what stands before it.
foreach(
  folder
  runtime/system runtime/classad runtime/config runtime/submit runtime/dag runtime/eventlog runtime/process
  store net
  actors/protocol actors/shares actors/queue actors/execute actors/manager actors/gateway
  actors/link actors/broker actors/membership actors/mirror actors/bridge
  actors/node actors/simulation actors/upkeep
  cli)
  add_subdirectory(${folder})
endforeach()

include(Packaging)

if(TROUPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
