find_package(Threads REQUIRED)
zond_library(base Threads::Threads)
