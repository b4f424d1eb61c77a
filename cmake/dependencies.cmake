list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OTF2 3.0 REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED)

# As a shared library, libarchive loads a dozen others that reading tar does not need: 3 ms on every start.
find_library(LibArchive_LIBRARY NAMES libarchive.a archive NAMES_PER_DIR)
find_package(LibArchive REQUIRED)

# Likewise HDF5, which loads curl and all that it needs: 10 ms.
set(HDF5_USE_STATIC_LIBRARIES ON CACHE BOOL "Link HDF5 statically, if it has a static library")
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
