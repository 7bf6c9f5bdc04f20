zond_library(agent zond_wire)

add_executable(zond-agent main.cpp)
target_link_libraries(zond-agent PRIVATE zond_agent)
install(TARGETS zond-agent)

# Only an agent that is built into an image may be dynamic: zond sends the others to machines without their libraries.
option(ZOND_STATIC_AGENT "With ZOND_AGENT_ONLY, link it statically and strip it" ON)
if(NOT ZOND_SANITIZE AND (ZOND_STATIC_AGENT OR NOT ZOND_AGENT_ONLY))
  target_link_options(zond-agent PRIVATE -static -s)
endif()
