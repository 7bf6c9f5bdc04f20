find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(SYMBOL_READERS REQUIRED IMPORTED_TARGET GLOBAL libbpf libdw libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

zond_library(symbols zond_model fmt::fmt PkgConfig::SYMBOL_READERS ZLIB::ZLIB ${ZYDIS_LIBRARY} ${IBERTY_LIBRARY}
  ${CMAKE_DL_LIBS})
