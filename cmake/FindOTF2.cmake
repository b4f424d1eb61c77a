# Finds OTF2 through pkg-config, or below OTF2_ROOT or CMAKE_PREFIX_PATH. Defines two targets:
#   OTF2::OTF2    the static library if there is one, which decodes events a tenth faster
#   OTF2::Shared  the library to link into shared objects
find_package(PkgConfig QUIET)
pkg_check_modules(PC_OTF2 QUIET otf2)

find_path(OTF2_INCLUDE_DIR otf2/otf2.h HINTS ${PC_OTF2_INCLUDE_DIRS})
find_library(OTF2_LIBRARY NAMES libotf2.a libopen-trace-format2.a otf2 open-trace-format2 NAMES_PER_DIR
             HINTS ${PC_OTF2_LIBRARY_DIRS})
find_library(OTF2_SHARED_LIBRARY NAMES otf2 open-trace-format2 NAMES_PER_DIR HINTS ${PC_OTF2_LIBRARY_DIRS})

if(OTF2_INCLUDE_DIR)
  file(STRINGS ${OTF2_INCLUDE_DIR}/otf2/OTF2_GeneralDefinitions.h OTF2_VERSION REGEX "#define OTF2_VERSION +\"")
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" OTF2_VERSION "${OTF2_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OTF2 REQUIRED_VARS OTF2_LIBRARY OTF2_INCLUDE_DIR VERSION_VAR OTF2_VERSION)

if(OTF2_FOUND AND NOT TARGET OTF2::OTF2)
  add_library(OTF2::OTF2 INTERFACE IMPORTED)
  add_library(OTF2::Shared INTERFACE IMPORTED)
  target_link_libraries(OTF2::OTF2 INTERFACE ${OTF2_LIBRARY} m)
  target_link_libraries(OTF2::Shared INTERFACE ${OTF2_SHARED_LIBRARY} m)
  set_target_properties(OTF2::OTF2 OTF2::Shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${OTF2_INCLUDE_DIR})
endif()
