set(portable cache.cpp environment.cpp files.cpp kernel_text.cpp library.cpp nvml.cpp
             process_tree.cpp scratch_file.cpp)
# Each of these has a file for each system: NAME_posix.cpp or NAME_linux.cpp, and NAME_windows.cpp.
set(posix coprocess cpu_clock environment files library log_file paths private_folder scratch_file
          sleep streams terminal)
set(linux child limits machine processes processor)

if(WIN32)
  set(own ${posix} ${linux})
  list(TRANSFORM own APPEND _windows.cpp)
  list(APPEND own windows/census.cpp windows/iconv.cpp windows/launch.cpp windows/win32.cpp)
  set(system_libraries advapi32 ntdll psapi shell32)
else()
  list(TRANSFORM posix APPEND _posix.cpp)
  list(TRANSFORM linux APPEND _linux.cpp)
  set(own ${posix} ${linux} cgroup.cpp temporary_posix.cpp)
  set(system_libraries ${CMAKE_DL_LIBS})
endif()

sprat_layer(system SOURCES ${portable} ${own} USES sprat_base PRIVATE ZLIB::ZLIB ${system_libraries})
