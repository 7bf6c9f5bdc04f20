pkg_check_modules(link REQUIRED IMPORTED_TARGET GLOBAL liblz4 libmd)
zond_library(target zond_recording PkgConfig::link)
target_compile_definitions(zond_target PRIVATE ZOND_NATIVE_AGENT="${ZOND_NATIVE_AGENT}")
