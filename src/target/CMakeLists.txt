zond_library(target zond_plan)
