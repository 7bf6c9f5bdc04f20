zond_library(capture zond_engine)
