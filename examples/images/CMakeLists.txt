# cmake -B build -Dferrule_DIR="$(ferrule config --cmakedir)" && cmake --build build
# ferrule pack build/libimages.so
cmake_minimum_required(VERSION 3.22)
project(images CXX)

find_package(ferrule REQUIRED)
ferrule_add_module(images images.cpp)
