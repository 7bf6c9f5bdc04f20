# Bundles web/ for `zond ui`. It sets ZOND_HAS_PAGE, and with it the target `page`, page_dir and page_files.
set(ZOND_UI AUTO CACHE STRING "Build `zond ui`: ON, OFF, or AUTO for wherever it can be built")
set(ZOND_HAS_PAGE OFF)
set(web ${PROJECT_SOURCE_DIR}/web)
set(page_dir ${CMAKE_BINARY_DIR}/page)

# Installs Preact and esbuild in the build folder, unless those of the same lock file are there.
function(install_page_packages problem)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web}/package-lock.json)
  file(SHA256 ${web}/package-lock.json lock)
  if(EXISTS ${page_dir}/node_modules/.${lock})
    return()
  endif()
  file(COPY ${web}/package.json ${web}/package-lock.json DESTINATION ${page_dir})
  execute_process(COMMAND ${NPM_PROGRAM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
                          --fetch-retries=0 --fetch-timeout=30000
                  WORKING_DIRECTORY ${page_dir} TIMEOUT 180 RESULT_VARIABLE status
                  OUTPUT_FILE ${page_dir}/npm.log ERROR_FILE ${page_dir}/npm.log)
  if(status EQUAL 0)
    # npm calls it a success when an optional package, as esbuild's own program is, cannot be fetched.
    execute_process(COMMAND ${page_dir}/node_modules/.bin/esbuild --version RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  endif()
  if(status EQUAL 0)
    file(TOUCH ${page_dir}/node_modules/.${lock})
  else()
    set(${problem} "npm could not fetch Preact and esbuild (see ${page_dir}/npm.log)" PARENT_SCOPE)
  endif()
endfunction()

if(NOT ZOND_UI)
  message(STATUS "Building without `zond ui`: ZOND_UI is ${ZOND_UI}")
  return()
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(httplib QUIET IMPORTED_TARGET GLOBAL cpp-httplib)
endif()
find_package(nlohmann_json QUIET)
find_program(NPM_PROGRAM npm)
if(NOT httplib_FOUND)
  set(problem "pkg-config or cpp-httplib is not installed (Debian: libcpp-httplib-dev)")
elseif(NOT nlohmann_json_FOUND)
  set(problem "nlohmann/json is not installed (Debian: nlohmann-json3-dev)")
elseif(NOT NPM_PROGRAM)
  set(problem "Node.js and npm are not installed")
else()
  install_page_packages(problem)
endif()
if(problem AND ZOND_UI STREQUAL "AUTO")
  message(WARNING "Building without `zond ui`: ${problem}. All other verbs work. -DZOND_UI=OFF silences this.")
  return()
elseif(problem)
  message(FATAL_ERROR "Cannot build `zond ui`: ${problem}. -DZOND_UI=OFF builds the rest.")
endif()

set(ZOND_HAS_PAGE ON)
set(page_files ${page_dir}/index.html ${page_dir}/main.js ${page_dir}/main.css)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(OUTPUT ${page_files} DEPENDS ${page_sources} ${web}/package-lock.json ${PROJECT_SOURCE_DIR}/docs/recipes.md
                   COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${page_dir}/node_modules ${page_dir}/node_modules/.bin/esbuild
                           ${web}/src/main.tsx --bundle --minify --loader:.md=text
                           --target=es2022 --log-level=warning --outdir=${page_dir}
                   COMMAND ${CMAKE_COMMAND} -E copy ${web}/src/index.html ${page_dir}
                   COMMENT "Bundling the page" VERBATIM)
add_custom_target(page DEPENDS ${page_files})
