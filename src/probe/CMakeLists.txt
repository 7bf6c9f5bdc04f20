zond_library(probe zond_base)
