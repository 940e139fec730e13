set(links)
foreach(name link broker membership)
  if(TARGET troupe_${name})
    list(APPEND links troupe_${name})
  endif()
endforeach()
troupe_library(node HEADERS caf LINKS ${links} troupe_queue troupe_execute troupe_manager troupe_gateway CAF::io
               spdlog::spdlog)
