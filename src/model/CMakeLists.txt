zond_library(model zond_probe lib::fmt)
