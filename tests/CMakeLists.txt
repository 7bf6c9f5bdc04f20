find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_subdirectory(programs)
add_subdirectory(unit)
add_subdirectory(guest)
add_subdirectory(remote)
