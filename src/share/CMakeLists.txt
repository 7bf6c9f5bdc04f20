zond_library(share zond_wire zond_probe)
