# The program that the tests probe, for each board. It is dynamic, and ARM code but for one function.
set(programs "")
foreach(board amd64:x86_64-linux-gnu arm64:aarch64-linux-gnu armhf:arm-linux-gnueabihf)
  string(REPLACE ":" ";" board ${board})
  list(GET board 0 name)
  list(GET board 1 triplet)
  set(program ${CMAKE_BINARY_DIR}/programs/probed-${name})
  add_custom_command(OUTPUT ${program} ${program}-stripped DEPENDS probed.c VERBATIM
    COMMAND ${triplet}-gcc -g -O2 -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
            ${CMAKE_CURRENT_SOURCE_DIR}/probed.c -o ${program}
    COMMAND ${triplet}-strip ${program} -o ${program}-stripped)
  list(APPEND programs ${program})
endforeach()
set(tree_source ${PROJECT_SOURCE_DIR}/tests/programs/graphs/tree.c)
foreach(level O0 O2)
  set(program ${CMAKE_BINARY_DIR}/programs/tree-arm64-${level})
  add_custom_command(OUTPUT ${program} DEPENDS ${tree_source} VERBATIM
    COMMAND aarch64-linux-gnu-gcc -g -${level} -pthread ${tree_source} -o ${program})
  list(APPEND programs ${program})
endforeach()
set(static_program ${CMAKE_BINARY_DIR}/programs/probed-armhf-static)  # for arm64, which has no 32-bit libraries
add_custom_command(OUTPUT ${static_program} DEPENDS probed.c VERBATIM
  COMMAND arm-linux-gnueabihf-gcc -O2 -static -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
          ${CMAKE_CURRENT_SOURCE_DIR}/probed.c -o ${static_program})
add_custom_target(board_programs DEPENDS ${programs} ${static_program})

add_executable(relay relay.cpp)
target_link_libraries(relay PRIVATE zond_wire)

add_executable(remote_tests answers_test.cpp board.cpp one_file_test.cpp remote_test.cpp)
target_compile_options(remote_tests PRIVATE -O0)
target_link_libraries(remote_tests PRIVATE guest_support GTest::gtest_main)
add_dependencies(remote_tests zond cross_agents relay board_programs)
set_target_properties(remote_tests PROPERTIES EXCLUDE_FROM_ALL ON)  # It needs the cross compilers.
