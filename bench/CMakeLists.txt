add_executable(repeat_recording EXCLUDE_FROM_ALL repeat_recording.cpp)
target_link_libraries(repeat_recording PRIVATE zond_recording)

add_executable(many_functions EXCLUDE_FROM_ALL many_functions.cpp)
target_compile_options(many_functions PRIVATE -O1 -fno-omit-frame-pointer)

add_executable(word_counter EXCLUDE_FROM_ALL word_counter.cpp)
target_compile_options(word_counter PRIVATE -g -O2 -fomit-frame-pointer)
