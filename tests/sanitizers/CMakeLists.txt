if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  target_sources(troupe PRIVATE options.cpp)
endif()
