zond_library(model zond_probe fmt::fmt)
