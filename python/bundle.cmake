# Run while a wheel is installed: gives a binary its own copy of each library that a Linux system
# may lack. The copies get new names, so that no other package in the process takes one for its own.

# Those that manylinux lets a wheel expect.
set(system_libraries "^ld-linux" "^ld64" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|atomic|z)\\.so")

# `installed` is the copy of `built` in the wheel, and `folder` is relative to its own.
function(sprat_bundle patchelf built installed folder destination)
  file(GET_RUNTIME_DEPENDENCIES MODULES ${built} RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES ${system_libraries})
  if(NOT libraries)
    return()
  endif()
  if(NOT patchelf)
    message(FATAL_ERROR "A wheel needs patchelf, to bundle ${libraries}. Try: pip install patchelf")
  endif()
  macro(patch)
    execute_process(COMMAND ${patchelf} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
  endmacro()

  file(MAKE_DIRECTORY ${destination})
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    string(REPLACE ".so" "-sprat.so" own_name ${name})
    file(REAL_PATH ${library} original)
    file(COPY_FILE ${original} ${destination}/${own_name})
    file(CHMOD ${destination}/${own_name} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    patch(--set-soname ${own_name} ${destination}/${own_name})
    list(APPEND copies ${destination}/${own_name})
    list(APPEND renames --replace-needed ${name} ${own_name})
  endforeach()
  # DT_RPATH, since a DT_RUNPATH would hide the interpreter's own search path from the loader. The
  # system's libstdc++ would then be loaded in place of a conda environment's, for every package.
  foreach(copy IN LISTS copies)
    patch(${renames} ${copy})
    patch(--force-rpath --set-rpath $ORIGIN ${copy})
  endforeach()
  patch(${renames} ${installed})
  patch(--force-rpath --set-rpath $ORIGIN/${folder} ${installed})
endfunction()
