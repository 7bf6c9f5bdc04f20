zond_library(output zond_analysis)
