# A static zond-agent for each other architecture whose cross compiler is installed, in agents/ of the build folder.
# The one file needs all three.
include(ExternalProject)

option(ZOND_CROSS_AGENTS "Build agents for other architectures" ON)

set(ZOND_NATIVE_AGENT "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(ZOND_NATIVE_AGENT x86-64)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(ZOND_NATIVE_AGENT arm64)
endif()

function(zond_cross_agent architecture triplet package)
  if(architecture STREQUAL ZOND_NATIVE_AGENT AND NOT ZOND_ONE_FILE)
    return()
  endif()
  find_program(compiler ${triplet}-g++ NO_CACHE)
  if(NOT compiler AND ZOND_ONE_FILE)
    message(FATAL_ERROR "The one file has an agent for ${architecture} inside: install ${package}")
  elseif(NOT compiler)
    message(STATUS "No agent for ${architecture} targets: install ${package}, and configure again")
    return()
  endif()
  set(agent ${CMAKE_BINARY_DIR}/agents/zond-agent-${architecture})
  string(REGEX MATCH "-Werror" strictness "${CMAKE_CXX_FLAGS}")  # The other flags are for another compiler.
  ExternalProject_Add(agent_${architecture}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    PREFIX ${CMAKE_BINARY_DIR}/cross/steps
    BINARY_DIR ${CMAKE_BINARY_DIR}/cross/${architecture}
    BUILD_BYPRODUCTS <BINARY_DIR>/zond-agent
    CMAKE_ARGS --log-level=WARNING -DZOND_AGENT_ONLY=ON -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=${compiler}
               -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
               "-DCMAKE_CXX_FLAGS=-Wno-psabi ${strictness}" -DCMAKE_EXE_LINKER_FLAGS=
    BUILD_ALWAYS ON
    INSTALL_COMMAND ${CMAKE_COMMAND} -E copy_if_different <BINARY_DIR>/zond-agent ${agent})
  add_dependencies(cross_agents agent_${architecture})
  install(PROGRAMS ${agent} DESTINATION lib/zond)
endfunction()

add_custom_target(cross_agents ALL)
if(ZOND_CROSS_AGENTS AND NOT ZOND_SANITIZE)
  zond_cross_agent(x86-64 x86_64-linux-gnu g++-x86-64-linux-gnu)
  zond_cross_agent(arm64 aarch64-linux-gnu g++-aarch64-linux-gnu)
  zond_cross_agent(armhf arm-linux-gnueabihf g++-arm-linux-gnueabihf)
endif()
