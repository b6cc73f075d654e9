# The extension modules, and the install component "python" that makes up a wheel.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(nanobind_ROOT ${nanobind_ROOT} PARENT_SCOPE)  # For its licence.

# PYTHONPATH=BUILD/site imports the package as it stands, without a wheel.
set(package ${PROJECT_BINARY_DIR}/site/sprat)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sprat
     sprat/*.py sprat/torch)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sprat/${entry} ${package}/${entry}
       SYMBOLIC RESULT ignored)
endforeach()

add_custom_target(sprat_python)
add_dependencies(sprat_python sprat_command)

# A target's libraries go to `destination`, which its installed copy in `home` finds as `folder`.
function(sprat_bundle_libraries target home folder destination)
  if(NOT SKBUILD OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
  endif()
  cmake_path(GET Python_EXECUTABLE PARENT_PATH programs)
  find_program(patchelf patchelf HINTS ${programs} NO_CACHE)
  install(CODE "
    include([[${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake]])
    sprat_bundle([[${patchelf}]] [[$<TARGET_FILE:${target}>]]
                 [[${home}/$<TARGET_FILE_NAME:${target}>]] ${folder} [[${destination}]])"
    COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

# A process has one libstdc++.so, and Anaconda's is older than the compiler's. So a module carries
# the parts that it uses, and shows the process none of them.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT SPRAT_SANITIZE)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ SPRAT_HAS_STATIC_LIBSTDCXX)
endif()

# The module sprat.NAME: sprat_extension(NAME SOURCES ... USES ...)
function(sprat_extension name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN sprat${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  sprat_unite(${name})
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(${name} PRIVATE LINKER:--as-needed
                        LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                        $<$<BOOL:${SPRAT_HAS_STATIC_LIBSTDCXX}>:-static-libstdc++>)
  endif()
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  add_dependencies(sprat_python ${name})
  install(TARGETS ${name} LIBRARY DESTINATION sprat COMPONENT python EXCLUDE_FROM_ALL)
  sprat_bundle_libraries(${name} "${SKBUILD_PLATLIB_DIR}/sprat" _libs
                         "${SKBUILD_PLATLIB_DIR}/sprat/_libs")
endfunction()

sprat_extension(_core
  SOURCES native/assess.cpp native/frame.cpp native/model.cpp native/module.cpp native/options.cpp
          native/dataset.cpp native/table.cpp native/train.cpp native/watcher.cpp
          native/worker.cpp native/guard.cpp native/graph.cpp native/general.cpp
          native/batch_form.cpp native/doctor.cpp native/rows.cpp
  USES sprat_api sprat_doctor_report sprat_report)

# Type checkers learn the keywords from a stub, which follows from the table of options.
if(NOT CMAKE_CROSSCOMPILING)
  set(writer ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py)
  add_custom_command(OUTPUT ${package}/_keywords.pyi DEPENDS _core ${writer}
    COMMAND ${Python_EXECUTABLE} ${writer} $<TARGET_FILE:_core> ${package}/_keywords.pyi)
  add_custom_target(sprat_keywords ALL DEPENDS ${package}/_keywords.pyi)
  add_dependencies(sprat_python sprat_keywords)
  install(FILES ${package}/_keywords.pyi DESTINATION sprat COMPONENT python EXCLUDE_FROM_ALL)
endif()

file(GLOB loader_sources CONFIGURE_DEPENDS native/loader*.cpp)
if(loader_sources)
  sprat_extension(_gather SOURCES ${loader_sources} USES sprat_system)
endif()

# The command is the native program. Where site-packages is, seen from its folder, differs between
# systems, so it has its own copy of the libraries.
if(SKBUILD)
  install(TARGETS sprat_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR}
          COMPONENT python EXCLUDE_FROM_ALL)
  sprat_bundle_libraries(sprat_command ${SKBUILD_SCRIPTS_DIR} ../libexec/sprat
                         ${SKBUILD_DATA_DIR}/libexec/sprat)
endif()
