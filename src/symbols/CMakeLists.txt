zond_library(symbols zond_model lib::libbpf lib::elfutils lib::zlib lib::Zydis lib::libiberty ${CMAKE_DL_LIBS})
