cmake_minimum_required(VERSION 3.22)
project(images CXX)

find_package(ferrule REQUIRED)
ferrule_add_module(images images.cpp)
