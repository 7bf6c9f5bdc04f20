find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
zond_library(export zond_output zond_recording)
target_include_directories(zond_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
