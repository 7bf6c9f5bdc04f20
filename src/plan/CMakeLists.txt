zond_library(plan zond_probe zond_decode zond_wire)
