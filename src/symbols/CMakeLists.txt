zond_library(symbols zond_base fmt::fmt)
