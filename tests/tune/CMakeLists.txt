sprat_test(tune
  SOURCES parts_test.cpp messages_test.cpp search_test.cpp
  USES sprat_tune sprat_api)
