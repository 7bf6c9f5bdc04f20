find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET GLOBAL libbpf)

zond_library(symbols zond_base fmt::fmt PkgConfig::LIBBPF)
