zond_library(wire zond_base)
