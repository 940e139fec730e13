if(is_sanitized)
  target_sources(troupe PRIVATE options.cpp suppressions.cpp)
  target_sources(test_main PRIVATE suppressions.cpp)
endif()
