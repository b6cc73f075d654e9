sprat_test(doctor
           SOURCES cgroup_test.cpp compare_test.cpp profile_report_test.cpp registry_test.cpp
                   rules_test.cpp sampling_test.cpp system_test.cpp timeline_test.cpp
                   translator_test.cpp
           USES sprat_doctor_report)
target_compile_definitions(doctor_tests PRIVATE
                           SPRAT_RULES="${PROJECT_SOURCE_DIR}/src/doctor/rules")

# pytest finds it through SPRAT_LIBRARY_PATH.
add_library(stand_in_nvml MODULE stand_in_nvml.cpp)
target_link_libraries(stand_in_nvml PRIVATE sprat_settings)
set_target_properties(stand_in_nvml PROPERTIES
                      PREFIX "" OUTPUT_NAME libnvidia-ml SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)
if(WIN32)
  set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvml SUFFIX .dll)
endif()

# Compiling it is the test. Where NVIDIA's header is missing, it checks nothing and says so.
find_path(SPRAT_NVML_INCLUDE nvml.h HINTS ${nvidia_folders} PATH_SUFFIXES include)
add_library(nvml_layout OBJECT nvml_layout.cpp)
target_link_libraries(nvml_layout PRIVATE sprat_settings)
if(SPRAT_NVML_INCLUDE)
  target_include_directories(nvml_layout SYSTEM PRIVATE ${SPRAT_NVML_INCLUDE})
else()
  message(${missing_tool} "nvml.h was not found, so src/system/nvml/api.h is not compared with it")
endif()
