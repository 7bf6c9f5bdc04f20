zond_library(recording zond_decode zond_wire lib::zstd lib::zlib)
