# cmake -DSOURCE=DIR -DVERSION=1.2.3 -DOUTPUT=FILE -P version.cmake: writes the source of version_text().
# `git archive` fills in the commit on the next line.
set(commit "$Format:%h$")
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --abbrev=12 --dirty=,\ modified --exclude=*
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "cli/version.h"

const char* zond::version_text() { return "zond @VERSION@ (commit @commit@)"; }
]])
