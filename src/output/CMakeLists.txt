zond_library(output zond_analysis zond_wire)
