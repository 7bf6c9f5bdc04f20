zond_library(run zond_capture zond_export zond_share)
target_include_directories(zond_run PRIVATE ${PROJECT_SOURCE_DIR}/include)
