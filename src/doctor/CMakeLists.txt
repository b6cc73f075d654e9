sprat_layer(doctor USES sprat_system nlohmann_json::nlohmann_json)

# The probe's lowest layer is the Python package's worker tuner.
sprat_embed_folders(
  sprat_doctor sprat::doctor::embedded *.py
  FOLDERS ${CMAKE_CURRENT_SOURCE_DIR}/probe ${PROJECT_SOURCE_DIR}/python/sprat/torch/loader/tuning
  PLACES . _sprat_probe/tuning)

# The registry is generated because a static library would drop objects that register themselves.
file(GLOB_RECURSE rules CONFIGURE_DEPENDS rules/*.cpp)
list(SORT rules COMPARE FILE_BASENAME)
foreach(path IN LISTS rules)
  cmake_path(GET path STEM name)
  string(APPEND declarations "namespace ${name} { extern const Rule rule; }\n"
         "namespace cause { constexpr std::string_view ${name} = \"${name}\"; }\n")
  string(APPEND entries "\n    Cause{cause::${name}, &${name}::rule},")
endforeach()
configure_file(rules/causes.h.in include/doctor/causes.h @ONLY)
target_include_directories(sprat_doctor PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
