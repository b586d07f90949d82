# Joins the parts under src/ into the headers under include/, and writes the batch's linker flags there.
#
#     cmake -P cmake/Join.cmake               renews the headers
#     cmake -DCHECK=ON -P cmake/Join.cmake    fails if one is stale
#
# A part takes the place of the first line that includes it. Later includes of it are dropped, and so are those of
# another folder's parts, which come from that folder's own header. There are two exceptions. A part of common/ goes
# into each header that includes it, under a guard. And the host build of inline kernels, which cannot include
# cuda_launch.h, gets its own copy of core/base/preprocessor.h and core/base/warnings.h.
#
# Device code for NVRTC is a file of its own, and takes the place of `"" /* quote FOLDER/NAME.cuh */` as a string.
cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# prefix_words(VARIABLE) gives our prefix to each plain word of the code in VARIABLE, since a module's source includes
# some parts of the core, and a macro of its own must not change them. It also drops the indentation and gcc's
# pragmas, since C99 allows a string only 4,095 characters.
function(prefix_words variable)
  string(REGEX REPLACE "#pragma GCC[^\n]*" "" text "${${variable}}")
  string(REGEX REPLACE "([A-Za-z0-9_]+)" "@\\1@" text "${text}")
  foreach(word IN ITEMS alignof auto bool char class const constexpr decltype define defined delete dim3 double elif else
                        endif enum extern false float if ifdef ifndef int long namespace nullptr operator return short
                        signed sizeof static static_cast struct template true typedef typename unsigned void C)
    string(REPLACE "@${word}@" "${word}" text "${text}")
  endforeach()
  string(REGEX REPLACE "@((_|[0-9]|culi_|CULI_)[A-Za-z0-9_]*)@" "\\1" text "${text}")
  string(REGEX REPLACE "@([A-Za-z0-9_]+)@" "culi_\\1" text "${text}")
  string(REGEX REPLACE "\n +" "\n" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# quote(FILE) sets `quoted` to src/FILE as a C string, a line at a time, without comments, includes and blank lines.
function(quote file)
  file(READ "${root}/src/${file}" text)
  string(REPLACE "\r\n" "\n" text "${text}")
  string(REGEX REPLACE "#(pragma once|include)[^\n]*" "" text "${text}")
  string(REGEX REPLACE " */\\*([^*]|\\*[^/])*\\*/" "" text "${text}")
  string(REGEX REPLACE " *\\\\\n *" " " text "${text}")
  if(file MATCHES "^core/")
    prefix_words(text)
  endif()
  string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" text "${text}")
  string(REGEX REPLACE "\n*([^\n]+)\n+" "\n        \"\\1\\\\n\"" text "${text}")
  set(quoted "${text}" PARENT_SCOPE)
endfunction()

# expand(FILE FOLDER) appends src/FILE to `joined`, with the parts that it includes from src/FOLDER.
function(expand file folder)
  file(READ "${root}/src/${file}" rest)
  string(REPLACE "\r\n" "\n" rest "${rest}")
  string(REPLACE "#pragma once\n" "" rest "${rest}")
  while(rest MATCHES " \"\" /\\* quote ([a-z/_.]+) \\*/")
    set(marker "${CMAKE_MATCH_0}")
    quote("${CMAKE_MATCH_1}")
    string(REPLACE "${marker}" "${quoted}" rest "${rest}")
  endwhile()
  set(title "")
  if(file MATCHES "/" AND rest MATCHES "^/\\*(([^*]|\\*[^/])*\\*/\n)") # its first comment goes below its includes
    set(title "\n/* ======== ${file}:${CMAKE_MATCH_1}")
    string(REPLACE "${CMAKE_MATCH_0}" "\n" rest "${rest}")
  endif()
  while(rest MATCHES "\n#include \"([a-z]+/[a-z_/]+\\.h)\"")
    set(part "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
    string(LENGTH "${CMAKE_MATCH_0}" length)
    math(EXPR end "${start} + ${length}")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${end} -1 rest)
    if(before MATCHES "[^\n]")
      string(APPEND joined "${title}${before}\n")
      set(title "")
    endif()
    if(part IN_LIST seen)
      continue()
    endif()
    list(APPEND seen "${part}")
    if(part MATCHES "^common/")
      string(MAKE_C_IDENTIFIER "CULI_${part}" guard)
      string(TOUPPER "${guard}" guard)
      string(APPEND joined "\n#ifndef ${guard}\n#define ${guard}\n")
      expand("${part}" "${folder}")
      string(APPEND joined "\n#endif /* ${guard} */\n")
    elseif(part MATCHES "^${folder}/" OR "${folder} ${part}" MATCHES "^inline core/base/(preprocessor|warnings)")
      expand("${part}" "${folder}")
    endif()
  endwhile()
  set(joined "${joined}${title}${rest}" PARENT_SCOPE)
  set(seen "${seen}" PARENT_SCOPE)
endfunction()

# number_line_marker(VARIABLE) completes the line marker of core/base/workarounds.h, if the text in VARIABLE has it.
function(number_line_marker variable)
  set(marker "1 /* the join writes the next line's number here */")
  string(FIND "${${variable}}" "${marker}" at)
  string(SUBSTRING "${${variable}}" 0 ${at} before)
  string(REGEX REPLACE "[^\n]+" "" line_ends "${before}")
  string(LENGTH "${line_ends}" lines)
  math(EXPR next "${lines} + 2")
  string(REPLACE "${marker}" "${next}" numbered "${${variable}}")
  set(${variable} "${numbered}" PARENT_SCOPE)
endfunction()

# renew(FILE TEXT) gives include/FILE that text, or with CHECK fails unless it has it.
function(renew file text)
  set(committed "")
  if(EXISTS "${root}/include/${file}")
    file(READ "${root}/include/${file}" committed)
    string(REPLACE "\r\n" "\n" committed "${committed}")
  endif()
  if(committed STREQUAL text)
    return()
  elseif(CHECK)
    message(SEND_ERROR "include/${file} is stale. To renew it, run:\n  cmake -P cmake/Join.cmake")
  else()
    file(WRITE "${root}/include/${file}" "${text}")
  endif()
endfunction()

file(READ "${root}/src/core/api.h" api)
string(REGEX MATCH "#define CUDA_LAUNCH_VERSION ([0-9]+)" version_line "${api}")
set(version "${CMAKE_MATCH_1}")

foreach(folder IN ITEMS core batch module inline)
  string(REPLACE "_core" "" header "cuda_launch_${folder}.h")
  set(joined "/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */\n\n")
  set(seen "")
  expand("${header}" "${folder}")
  string(REGEX REPLACE "\n\n\n+" "\n\n" joined "${joined}")
  string(REPLACE "0 /* the join writes the version here */" "${version}" joined "${joined}")
  number_line_marker(joined)
  renew("${header}" "${joined}")
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/BatchFlags.cmake")
batch_flags(flags "${root}/src")
renew(cuda_launch_batch.flags "${flags}")
