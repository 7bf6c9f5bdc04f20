find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# Programs whose effect on the kernel is known in advance. They are static, so that starting one does little else.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
foreach(source ${workloads})
  get_filename_component(name ${source} NAME_WE)
  add_executable(workload_${name} ${source})
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name} UNITY_BUILD OFF
                                                    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/workloads)
  target_link_libraries(workload_${name} PRIVATE Threads::Threads)
  target_include_directories(workload_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  if(NOT ZOND_SANITIZE)
    target_link_options(workload_${name} PRIVATE -static)
  endif()
  list(APPEND workload_targets workload_${name})
endforeach()

set(compat_calls ${CMAKE_BINARY_DIR}/workloads/compat_calls)
add_custom_command(OUTPUT ${compat_calls} DEPENDS workloads/compat_calls.S VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_BINARY_DIR}/workloads
  COMMAND ${CMAKE_CXX_COMPILER} -m32 -nostdlib -static -Wa,--noexecstack
          ${CMAKE_CURRENT_SOURCE_DIR}/workloads/compat_calls.S -o ${compat_calls})
add_custom_target(workload_compat_calls DEPENDS ${compat_calls})
list(APPEND workload_targets workload_compat_calls)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(guest_support STATIC ${support})
target_include_directories(guest_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(guest_support PUBLIC zond_engine GTest::gmock nlohmann_json::nlohmann_json)

file(GLOB cases CONFIGURE_DEPENDS *.cpp)
add_executable(guest_tests ${cases})
target_compile_options(guest_tests PRIVATE -O0)  # They only wait for zond, and compile in half the time.
target_link_libraries(guest_tests PRIVATE guest_support GTest::gtest_main)
add_dependencies(guest_tests zond test_programs ${workload_targets})
