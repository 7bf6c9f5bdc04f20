zond_library(target zond_recording lib::lz4 lib::libmd)
set_source_files_properties(ordinary/agent_files.cpp PROPERTIES COMPILE_DEFINITIONS ZOND_NATIVE_AGENT="${ZOND_NATIVE_AGENT}")

if(ZOND_ONE_FILE)
  set(cross ${CMAKE_BINARY_DIR}/cross)
  set(agents ${cross}/x86-64/zond-agent ${cross}/arm64/zond-agent ${cross}/armhf/zond-agent)
  set_source_files_properties(one_file/agent_files.cpp PROPERTIES OBJECT_DEPENDS "${agents}"
                                                                  COMPILE_DEFINITIONS ZOND_AGENTS_DIR="${cross}")
endif()
