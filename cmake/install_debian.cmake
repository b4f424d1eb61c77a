# `cpack` makes a Debian package of each component: scout and libscout-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The scout developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL runtime development)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

if(MPI_C_LIBRARIES MATCHES mpich)
  set(launcher_package mpich)
  set(mpi_package libmpich-dev)
else()
  set(launcher_package openmpi-bin)
  set(mpi_package libopenmpi-dev)
endif()

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME scout)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The analyzer of OTF2 traces, and a recorder for unmodified MPI programs.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS ${launcher_package})

# The library is static, so its users link all that it uses: the section "Libraries" of scripts/packages.txt.
file(READ scripts/packages.txt packages)
string(REGEX MATCH "# Libraries[^#]*" packages "${packages}")
string(REGEX MATCHALL "[^\n]+-dev" packages "${packages}")
list(TRANSFORM packages REPLACE libopenmpi-dev ${mpi_package})
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libscout-dev)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The C++ library, for analyses of your own.")
list(JOIN packages ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)

include(CPack)
