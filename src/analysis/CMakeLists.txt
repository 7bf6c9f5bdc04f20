zond_library(analysis zond_probe zond_decode)
