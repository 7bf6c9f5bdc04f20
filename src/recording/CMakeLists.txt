find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET GLOBAL libzstd zlib)
zond_library(recording zond_decode zond_wire PkgConfig::compression Threads::Threads)
