if(is_sanitized)
  target_sources(troupe PRIVATE options.cpp)
endif()
