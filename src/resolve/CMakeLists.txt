zond_library(resolve zond_target)
