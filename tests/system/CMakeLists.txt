sprat_test(system SOURCES system_windows_test.cpp text_test.cpp USES sprat_system Iconv::Iconv)
