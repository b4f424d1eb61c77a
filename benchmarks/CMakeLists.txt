# The trace generator: a library that the tests share, and a program that makes the inputs of the benchmarks.
file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.cpp)
add_library(scout-generator STATIC ${generator_sources})
target_include_directories(scout-generator PUBLIC .)
target_link_libraries(scout-generator PUBLIC scout OTF2::OTF2)
