cmake_minimum_required(VERSION 3.22)
project(late-senders LANGUAGES CXX)

find_package(scout 1.0 REQUIRED)

add_executable(late-senders late_senders.cpp)
target_link_libraries(late-senders PRIVATE scout::scout)
