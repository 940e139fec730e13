# Builds a small tree under cmake/Layers.cmake: top links middle, which links bottom, and so does middle_side.
cmake_minimum_required(VERSION 3.25)

file(REMOVE_RECURSE "${SCRATCH}")
set(tree "${SCRATCH}/a tree")
file(WRITE "${tree}/CMakeLists.txt" "
cmake_minimum_required(VERSION 3.25)
project(sample LANGUAGES NONE)
include(\"${MODULES}/Layers.cmake\")
foreach(folder bottom middle middle_side top)
  add_subdirectory(\${folder})
endforeach()")

function(describe folder links)
  file(WRITE "${tree}/${folder}/CMakeLists.txt"
       "add_custom_target(troupe_${folder} ALL)\ntroupe_check_includes(troupe_${folder} LINKS ${links})")
  file(WRITE "${tree}/${folder}/own.hpp" "#include <vector>\n")
endfunction()
describe(bottom "")
describe(middle troupe_bottom)
describe(middle_side troupe_bottom)
describe(top "troupe_middle Some::library")

# With an empty `complaint`, the build must succeed.
function(expect_build complaint)
  execute_process(COMMAND "${CMAKE_COMMAND}" --build "${SCRATCH}/build" RESULT_VARIABLE status
                  OUTPUT_VARIABLE said ERROR_VARIABLE said)
  string(FIND "${said}" "${complaint}" place)
  if(place EQUAL -1 OR (complaint AND status EQUAL 0) OR (NOT complaint AND NOT status EQUAL 0))
    message(FATAL_ERROR "Expected '${complaint}', but the build gave ${status}:\n${said}")
  endif()
endfunction()

function(expect_refusal file line header)
  file(WRITE "${tree}/${file}" "${line}")
  expect_build("${file} includes ${header}")
  file(REMOVE "${tree}/${file}")
endfunction()

file(WRITE "${tree}/top/good.cpp" "#include \"top/own.hpp\"\n#include \"bottom/own.hpp\" // Through middle; fine.\n")
execute_process(COMMAND "${CMAKE_COMMAND}" -S "${tree}" -B "${SCRATCH}/build" -G "${GENERATOR}" OUTPUT_QUIET
                COMMAND_ERROR_IS_FATAL ANY)
expect_build("")

expect_refusal(bottom/deep/up.hpp "#include \"top/own.hpp\"" top/own.hpp)
expect_refusal(middle/across.cpp "#include \"middle_side/own.hpp\"\r\n" middle_side/own.hpp)
expect_refusal(middle/angles.cpp " #  include <top/own.hpp>" top/own.hpp)
expect_refusal(middle/dots.cpp "#include \"middle/../top/own.hpp\"" top/own.hpp)
expect_refusal(middle/relative.cpp "#include \"../top/own.hpp\"" ../top/own.hpp)
expect_build("")

describe(middle_side "troupe_bottom BORROWS troupe_middle")
describe(top troupe_middle_side)
file(WRITE "${tree}/middle_side/borrows.hpp" "#include \"middle/own.hpp\"\n")
expect_build("")
expect_refusal(top/second_hand.cpp "#include \"middle/own.hpp\"" middle/own.hpp)

describe(bottom troupe_top)
expect_build("troupe_bottom uses troupe_top")
file(REMOVE_RECURSE "${SCRATCH}")
