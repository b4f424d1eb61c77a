# Each folder of the library is a layer. It sees its own headers and those of the layers that it uses, and no others:
# the root of the sources is on no include path, only a folder of links for each layer is.

# Lets `target` include "<folder>/...", and the given headers of include/scout. So do the targets that link it.
function(expose_folder target scope folder)
  set(links ${PROJECT_BINARY_DIR}/layers/${target})
  file(MAKE_DIRECTORY ${links}/scout)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${links}/${folder} SYMBOLIC)
  foreach(header IN LISTS ARGN)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/scout/${header}.hpp ${links}/scout/${header}.hpp SYMBOLIC)
  endforeach()
  target_include_directories(${target} ${scope} ${links})
endfunction()

# Compiles a folder into the library `scout`. USES names the layers below it, and LIBRARIES what else it needs.
function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PUBLIC_HEADERS;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /node_modules/)
  list(TRANSFORM layer_USES PREPEND scout-)
  add_library(scout-${folder} OBJECT ${sources})
  expose_folder(scout-${folder} PUBLIC ${folder} ${layer_PUBLIC_HEADERS})
  target_link_libraries(scout-${folder} PUBLIC ${layer_USES} Boost::headers fmt::fmt PRIVATE ${layer_LIBRARIES})
  compile_by_folder(scout-${folder})
  # Rows are filled field by field. Gathering the fields in vector registers first only delays the next load.
  target_compile_options(scout-${folder} PRIVATE -fno-tree-slp-vectorize)
  target_sources(scout PRIVATE $<TARGET_OBJECTS:scout-${folder}>)
  target_link_libraries(scout PRIVATE ${layer_LIBRARIES})
endfunction()

# For the project's own programs: the headers of some layers, private ones too, and the library's code.
function(use_layers target)
  foreach(folder IN LISTS ARGN)
    target_include_directories(${target} PUBLIC $<TARGET_PROPERTY:scout-${folder},INTERFACE_INCLUDE_DIRECTORIES>)
  endforeach()
  target_link_libraries(${target} PUBLIC scout fmt::fmt)
endfunction()
