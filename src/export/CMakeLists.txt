find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_package(ZLIB REQUIRED)
zond_library(export zond_output zond_recording ZLIB::ZLIB)
target_include_directories(zond_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
