foreach(folder base system table features model backend store runtime infer train tune bench doctor
               report api)
  add_subdirectory(${folder})
endforeach()
