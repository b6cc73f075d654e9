# Compiles text files into a target. The source is written when CMake configures, so that clang-tidy
# needs no build.

# Appends to `source` the array NAME_bytes, and sets `view` to a string_view's arguments for it.
function(_sprat_embed_file name path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  # As characters, because compilers limit the length of a string literal.
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  set(source "${source}static const char ${name}_bytes[] = {${bytes} 0};\n" PARENT_SCOPE)
  set(view "${name}_bytes, sizeof(${name}_bytes) - 1" PARENT_SCOPE)
endfunction()

function(_sprat_embed_source target namespace source)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp)
  set(includes "#include <span>\n#include <string_view>\n#include <utility>\n")
  file(CONFIGURE OUTPUT ${output} CONTENT "${includes}namespace ${namespace} {\n${source}}\n" @ONLY)
  target_sources(${target} PRIVATE ${output})
endfunction()

# Each file as `std::string_view NAMESPACE::NAME`, where NAME is the file's name with _ for its dot.
# A header of the target's own declares them `extern const`.
# sprat_embed(TARGET NAMESPACE FILE ...)
function(sprat_embed target namespace)
  set(source "")
  foreach(path IN LISTS ARGN)
    get_filename_component(name ${path} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    _sprat_embed_file(${name} ${path})
    string(APPEND source "extern const std::string_view ${name}(${view});\n")
  endforeach()
  _sprat_embed_source(${target} ${namespace} "${source}")
endfunction()

# The files under the folders that match PATTERN, as `NAMESPACE::files`: a span of pairs of a path,
# which starts at the folder's PLACE, and a text.
# sprat_embed_folders(TARGET NAMESPACE PATTERN FOLDERS FOLDER ... PLACES PLACE ...)
function(sprat_embed_folders target namespace pattern)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "FOLDERS;PLACES")
  set(source "using File = std::pair<std::string_view, std::string_view>;\n")
  set(rows "")
  set(count 0)
  foreach(folder place IN ZIP_LISTS arg_FOLDERS arg_PLACES)
    file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/${pattern})
    foreach(path IN LISTS paths)
      math(EXPR count "${count} + 1")
      _sprat_embed_file(file${count} ${folder}/${path})
      string(APPEND rows "{\"${place}/${path}\", {${view}}},\n")
    endforeach()
  endforeach()
  string(APPEND source "static constexpr File table[] = {${rows}};\n"
         "extern const std::span<const File> files(table);\n")
  _sprat_embed_source(${target} ${namespace} "${source}")
endfunction()
