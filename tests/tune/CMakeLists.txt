sprat_test(tune
  SOURCES parts_test.cpp remote_bytes_test.cpp search_test.cpp
  USES sprat_tune sprat_api)
