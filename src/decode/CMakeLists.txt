zond_library(decode zond_symbols)
