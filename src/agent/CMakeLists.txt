zond_library(agent zond_wire)

add_executable(zond-agent main.cpp)
target_link_libraries(zond-agent PRIVATE zond_agent)
if(NOT ZOND_SANITIZE)
  target_link_options(zond-agent PRIVATE -static -s)
endif()
