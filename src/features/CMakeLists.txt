sprat_layer(features
  SOURCES curve.cpp encode.cpp fit.cpp leak.cpp match.cpp spelling.cpp target.cpp task.cpp
  USES sprat_table)
