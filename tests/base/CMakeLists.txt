sprat_test(base
  SOURCES cache_test.cpp cgroup_test.cpp files_test.cpp language_test.cpp text_test.cpp
          thread_pool_test.cpp
  USES sprat_system)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(disk_faults MODULE disk_faults.cpp)
  target_link_libraries(disk_faults PRIVATE sprat_settings ${CMAKE_DL_LIBS})
endif()
