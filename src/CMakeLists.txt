# In the order of their dependencies: a folder uses only those before it.
add_subdirectory(base)
add_subdirectory(symbols)
add_subdirectory(decode)
add_subdirectory(recording)
