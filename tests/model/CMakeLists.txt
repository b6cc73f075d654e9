sprat_test(model SOURCES objective_test.cpp scores_test.cpp USES sprat_infer)
