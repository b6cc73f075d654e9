# A project of its own, built against an installed sprat.
cmake_minimum_required(VERSION 3.22)
project(train_and_score LANGUAGES C CXX)

find_package(sprat 0.1 REQUIRED)

add_executable(train_and_score train_and_score.cpp)
target_link_libraries(train_and_score PRIVATE sprat::sprat)

add_executable(serve_row serve_row.c)
target_link_libraries(serve_row PRIVATE sprat::sprat)
