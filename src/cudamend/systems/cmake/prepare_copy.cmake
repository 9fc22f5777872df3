# Copies or unpacks FROM into TO and applies PATCHES, as FetchContent does after a download.
cmake_minimum_required(VERSION 3.18)

set(draft "${TO}.draft")
file(REMOVE_RECURSE "${draft}")
if(IS_DIRECTORY "${FROM}")
  file(COPY "${FROM}/" DESTINATION "${draft}" PATTERN .git EXCLUDE)
else()
  file(ARCHIVE_EXTRACT INPUT "${FROM}" DESTINATION "${draft}")
endif()

# An archive usually holds one folder.
string(REGEX REPLACE "([][*?])" "[\\1]" literal "${draft}")
file(GLOB entries RELATIVE "${draft}" "${literal}/*")
set(top "${draft}")
if(NOT IS_DIRECTORY "${FROM}" AND IS_DIRECTORY "${draft}/${entries}")
  set(top "${draft}/${entries}")
endif()

foreach(patch IN LISTS PATCHES)
  get_filename_component(patch "${patch}" ABSOLUTE)
  find_program(program patch PATHS "$ENV{ProgramFiles}/Git/usr/bin" REQUIRED)
  execute_process(
    COMMAND "${program}" --binary --ignore-whitespace --forward --batch -p1 -i "${patch}"
    WORKING_DIRECTORY "${top}"
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${patch} does not apply to ${FROM}. Use an unpatched copy of the pinned release.")
  endif()
endforeach()

# Last, so that TO is whole or absent.
file(RENAME "${top}" "${TO}")
file(REMOVE_RECURSE "${draft}")
