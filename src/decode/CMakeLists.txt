zond_library(decode zond_symbols)

# The names of system calls' constants, from the kernel headers that come with each architecture's compiler.
function(zond_kernel_constants table triplet)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${table}.cpp)
  set(content "#define ZOND_CONSTANTS ${table}\n#include \"decode/forms/kernel_constants.h\"\n")
  set(options "")
  if(NOT triplet MATCHES "^${CMAKE_SYSTEM_PROCESSOR}-")
    # A cross compiler has them in the first, and the compiler of the machine that builds in the second.
    find_path(headers asm/ioctls.h PATHS /usr/${triplet}/include /usr/include/${triplet} NO_DEFAULT_PATH NO_CACHE)
    if(headers)
      set(options -isystem ${headers})
    else()
      set(content "#include \"decode/forms/constant.h\"\nconst zond::Constant zond::${table}[] = {{}};\n")
    endif()
  endif()
  file(CONFIGURE OUTPUT ${source} CONTENT "${content}")
  target_sources(zond_decode PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options};${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

zond_kernel_constants(kX86Constants x86_64-linux-gnu -DZOND_IS_X86)
zond_kernel_constants(kArm64Constants aarch64-linux-gnu)
zond_kernel_constants(kArmConstants arm-linux-gnueabihf)
