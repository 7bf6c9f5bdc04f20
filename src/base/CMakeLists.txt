zond_library(base)
