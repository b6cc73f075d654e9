foreach(folder base system table options features model graph backend store runtime infer train tune
               bench doctor report api)
  add_subdirectory(${folder})
endforeach()
