cmake_minimum_required(VERSION 3.22)
project(zond VERSION 0.1.0 LANGUAGES CXX)

option(ZOND_TESTS "Build the tests" OFF)
set(ZOND_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
option(ZOND_FUZZ "Build the fuzzers, which needs Clang" OFF)
option(ZOND_AGENT_ONLY "Build only zond-agent, which needs no library, as for a board's image" OFF)

include(cmake/settings.cmake)

if(ZOND_AGENT_ONLY)
  add_subdirectory(src/base)
  add_subdirectory(src/wire)
  add_subdirectory(src/agent)
  return()
endif()

find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)

include(cmake/agents.cmake)

add_subdirectory(src)
add_subdirectory(bench)
add_subdirectory(packaging)
if(ZOND_TESTS)
  add_subdirectory(tests)
endif()
if(ZOND_TESTS OR ZOND_FUZZ)
  add_subdirectory(fuzz)
endif()
