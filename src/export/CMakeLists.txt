zond_library(export zond_output zond_recording lib::protozero lib::zlib)
