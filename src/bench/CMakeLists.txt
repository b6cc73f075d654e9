sprat_layer(bench
  SOURCES bench.cpp crossover.cpp matmul.cpp sweep.cpp train.cpp
  USES sprat_train
  PRIVATE sprat_reference)
