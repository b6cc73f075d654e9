sprat_layer(system
  SOURCES cache.cpp cgroup.cpp files_posix.cpp kernel_text.cpp library_posix.cpp processor_linux.cpp limits_linux.cpp
          log_file_posix.cpp machine_linux.cpp nvml.cpp process_tree.cpp processes_linux.cpp
          cpu_clock_posix.cpp temporary_posix.cpp terminal_posix.cpp
          child_linux.cpp coprocess_posix.cpp private_folder_posix.cpp
  USES sprat_base
  PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
