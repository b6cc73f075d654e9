sprat_test(options SOURCES table_test.cpp USES sprat_options)
