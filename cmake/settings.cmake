set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# Paths are made relative to the checkout, so that a second checkout finds the first one's objects.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

# Designated initializers leave members at their defaults on purpose. GCC 12 reports false overlaps in std::string, and
# GCC 16 false offsets in the freeing of a vector that was made from a list; ASan checks both for real.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-restrict -Wno-free-nonheap-object
                    -ffunction-sections -fdata-sections)
add_compile_definitions(_FILE_OFFSET_BITS=64)
add_link_options(-Wl,--gc-sections)

if(ZOND_SANITIZE)
  add_compile_options(-fsanitize=${ZOND_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ZOND_SANITIZE})
endif()

if(ZOND_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-unknown-warning-option)
  # Clang mangles one function of the shared fmt library differently from GCC, which built it.
  add_compile_definitions(FMT_HEADER_ONLY)
endif()

# A folder's ordinary/ and one_file/ hold what differs between the two builds. Those sources stay out of unity files, so
# that ccache can give the rest to both.
function(zond_sources target)
  set(other one_file)
  if(ZOND_ONE_FILE)
    set(other ordinary)
  endif()
  set(sources ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/${other}/[^/]*$")
  target_sources(${target} PRIVATE ${sources})
  list(FILTER sources INCLUDE REGEX "/(ordinary|one_file)/[^/]*$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Makes the calling folder a library, which links those named.
function(zond_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(zond_${name} STATIC)
  zond_sources(zond_${name} ${sources})
  target_include_directories(zond_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(zond_${name} PUBLIC ${ARGN})
endfunction()
