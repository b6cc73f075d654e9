sprat_layer(base
  SOURCES error.cpp stopwatch.cpp text.cpp thread_pool.cpp
  USES fmt::fmt Threads::Threads)
